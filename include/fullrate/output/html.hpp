#pragma once

#include <algorithm>
#include <string>
#include <unordered_set>
#include <vector>

#include <fullrate/compare/traits.hpp>
#include <fullrate/output/html/curves.hpp>
#include <fullrate/output/html/heat.hpp>
#include <fullrate/output/html/style.hpp>

namespace fullrate {
namespace detail::html {

inline std::string finding_card(const finding& found) {
  const std::string level = found.waived ? "waived" : to_string(found.severity);
  const auto entry = [](const char* term, const std::string& words) {
    return words.empty() ? "" : text("dt", term) + text("dd", words);
  };
  std::string standing = " " + to_string(found.certainty);
  if (found.owner && found.severity != severity::note) {
    standing += "; to fix: " + to_string(*found.owner);
  }
  const auto& after = found.rate_after_fix;
  return element("article" + attribute("class", level),
                 element("h3", badge(level) + escaped(" " + found.id + " on " + found.subject) +
                                   text("span class=aside", standing)) +
                     text("p", found.evidence) +
                     element("dl", entry("Remedy", found.remedy) +
                                       entry("After the fix",
                                             after ? range_text(*after, unit_for(found)) : ""))) +
         '\n';
}

inline std::string findings(const report& subject) {
  constexpr std::size_t most = 200;
  std::string cards;
  for (std::size_t i = 0; i < std::min(subject.findings.size(), most); ++i) {
    cards += finding_card(subject.findings[i]);
  }
  return cards + left_out(subject.findings.size(), most, "findings");
}

inline std::string list_row(const std::string& name, const std::string& words) {
  return element("tr", element("th", path_name(name)) + text("td", words)) + '\n';
}

inline std::string list_of(const std::string& rows) {
  return rows.empty() ? "" : element("table class=list", rows);
}

inline std::string skipped(const report& subject) {
  constexpr std::size_t most = 200;
  std::string rows;
  for (std::size_t i = 0; i < std::min(subject.skipped.size(), most); ++i) {
    const skip& one = subject.skipped[i];
    rows += list_row(one.name, one.reason + (one.remedy.empty() ? "" : "; " + one.remedy));
  }
  return list_of(rows) + left_out(subject.skipped.size(), most, "skipped steps");
}

inline std::string hardware(const facts& machine) {
  const std::vector<trait> traits = traits_of(machine);
  std::string rows;
  std::vector<std::string> words;
  for (std::size_t i = 0; i < traits.size(); ++i) {
    words.push_back(traits[i].fact + ": " + traits[i].value);
    if (i + 1 < traits.size() && traits[i + 1].subject == traits[i].subject) continue;
    rows += list_row(traits[i].subject, join(std::exchange(words, {}), " \xC2\xB7 "));
  }
  return list_of(rows);
}

inline std::string node_name(const report& node) {
  return node.facts.host.name.value_or("unnamed machine");
}

/// Its measurements, less those that repeat a node's own under the node's name.
inline results own_results(const report& subject) {
  std::unordered_set<std::string> repeated;
  for (const report& node : subject.nodes) {
    for (const measurement& one : node.measurements) {
      repeated.insert(node_name(node) + "/" + one.description.name);
    }
  }
  results own;
  for (const judged_measurement& one : subject.measurements) {
    if (repeated.count(one.description.name) == 0) own.push_back(&one);
  }
  return own;
}

inline std::string pictures(const results& own) {
  return section("Rates", rates(own)) + section("Routes", routes(own)) +
         section("GPU peers", gpu_pairs(own)) + section("Rate against size", sweeps(own)) +
         section("Clocks over time", traces(own));
}

/// The paths within each node side by side, and then the paths between nodes.
inline std::string comparisons(const report& subject, const results& own) {
  heat_map side_by_side{true};
  heat_maps pairs;
  add_node_pairs(pairs, own, subject.nodes.empty() ? subject.facts.host.name.value_or("") : "");
  for (const report& node : subject.nodes) {
    const results measured = own_results(node);
    add_node_pairs(pairs, measured, node_name(node));
    for (const judged_measurement* one : measured) {
      const conditions& path = one->description.path;
      const bool within = path.peer.empty() || path.loopback || path.kind == path_kind::gpu_to_gpu;
      if (within && !one->experiment) side_by_side.add(node_name(node), label_of(*one), *one);
    }
  }
  return section("Nodes side by side",
                 subject.nodes.size() < 2 ? "" : side_by_side.figure("", "node")) +
         section("Node pairs", figures(pairs));
}

/// The node's own verdict, or worse if a finding on the whole job names it.
inline verdict standing_of(const report& node, const report& whole) {
  verdict worst = node.verdict();
  const std::string name = node_name(node);
  const std::string prefix = name + "/";
  for (const finding& found : whole.findings) {
    if (found.waived || found.severity == severity::note) continue;
    if (found.subject != name && !starts_with(found.subject, prefix)) continue;
    worst = std::max(worst, found.severity == severity::fail ? verdict::fail : verdict::warn);
  }
  return worst;
}

/// Each node folded under its verdict, the worst first.
inline std::string nodes(const report& subject) {
  constexpr std::size_t most = 32;
  constexpr std::size_t most_unfolded = 2;
  std::vector<verdict> standings;
  standings.reserve(subject.nodes.size());
  for (const report& node : subject.nodes) standings.push_back(standing_of(node, subject));
  std::vector<std::string> tally;
  std::string parts;
  std::size_t shown = 0;
  for (const verdict level : {verdict::fail, verdict::warn, verdict::unknown, verdict::pass}) {
    const auto count = std::count(standings.begin(), standings.end(), level);
    if (count > 0) tally.push_back(std::to_string(count) + " " + to_string(level));
    for (std::size_t i = 0; i < standings.size() && shown < most; ++i) {
      if (standings[i] != level) continue;
      const report& node = subject.nodes[i];
      const bool open = ++shown <= most_unfolded && level >= verdict::warn;
      parts +=
          element(open ? "details class=node open" : "details class=node",
                  element("summary", badge(to_string(level)) + " " + text("b", node_name(node))) +
                      pictures(own_results(node)) + section("Skipped", skipped(node)) +
                      section("Hardware", hardware(node.facts))) +
          '\n';
    }
  }
  if (parts.empty()) return "";
  return text("p", join(tally, ", ")) + parts +
         left_out(standings.size(), shown, "nodes, the worst first");
}

/// What the report is about, as "node17" or "64 nodes".
inline std::string scope_of(const report& subject) {
  if (!subject.nodes.empty()) return counted(subject.nodes.size(), "node");
  return subject.facts.host.name.value_or("");
}

inline std::string banner(const report& subject) {
  const std::string level = to_string(subject.verdict());
  const std::string scope = scope_of(subject);
  std::vector<std::string> details{"fullrate " + subject.version};
  if (!subject.time.empty()) details.push_back(subject.time);
  if (subject.elapsed) details.push_back("took " + to_string(*subject.elapsed));
  return element("header" + attribute("class", level),
                 element("h1", badge(level) + " " + escaped(scope.empty() ? "Report" : scope)) +
                     text("p", "Verdict: " + conclusion(subject)) +
                     text("p class=aside", join(details, " \xC2\xB7 ")));
}

}  // namespace detail::html

/// The report as one page to attach to a ticket. It has no script and loads nothing.
inline std::string to_html(const report& subject) {
  namespace html = detail::html;
  const html::results own = html::own_results(subject);
  const std::string scope = html::scope_of(subject);
  return "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
         "<meta name=viewport content='width=device-width, initial-scale=1'>\n"
         "<meta http-equiv=Content-Security-Policy"
         " content=\"default-src 'none'; style-src 'unsafe-inline'\">\n" +
         html::text("title", "fullrate " + to_string(subject.verdict()) +
                                 (scope.empty() ? "" : ": " + scope)) +
         html::element("style", html::style) + "</head><body>\n" + html::banner(subject) +
         html::section("Findings", html::findings(subject)) + html::comparisons(subject, own) +
         html::pictures(own) + html::section("Nodes", html::nodes(subject)) +
         html::section("Skipped", html::skipped(subject)) +
         html::section("Hardware", html::hardware(subject.facts)) + "</body></html>\n";
}

}  // namespace fullrate
