#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fullrate/import/explain.hpp>
#include <fullrate/output/json.hpp>

// Files that may be pastes or saved reports. Needs nlohmann/json: link fullrate::json.
namespace fullrate {
namespace detail {

/// A file's text as UTF-8 with no byte order mark; "-" is standard input.
inline paste read_paste(const std::string& path) {
  paste file{read_file(path, largest_paste),
             path == "-" ? "standard input" : "'" + printable(path) + "'"};
  if (is_utf16(file.text)) file.text = from_utf16(std::move(file.text), file.name);
  if (starts_with(file.text, "\xEF\xBB\xBF")) file.text.erase(0, 3);
  return file;
}

/// JSON other than nvbandwidth's is meant to be a report, and gets the loader's errors if it is
/// not.
inline bool is_saved_report(std::string_view text) {
  text = trim(text);
  return starts_with(text, "{") && !starts_with(trim(text.substr(1)), "\"nvbandwidth\"");
}

/// Judges a saved report by today's rules. What it found stays, since it may rest on a baseline or
/// a rule that is not at hand; only a new baseline replaces that.
inline report judge_again(report saved, const diagnose_options& options) {
  if (saved.nodes.empty()) {
    report fresh = diagnose(saved, options);
    if (options.baseline) return fresh;
    std::set<std::pair<std::string, std::string>> known;
    for (const finding& found : saved.findings) known.emplace(found.id, found.subject);
    for (finding& found : fresh.findings) {
      if (known.count({found.id, found.subject}) == 0) saved.findings.push_back(std::move(found));
    }
    for (std::size_t i = 0; i < saved.measurements.size(); ++i) {
      if (fresh.measurements[i].outcome > saved.measurements[i].outcome) {
        saved.measurements[i] = std::move(fresh.measurements[i]);
      }
    }
    saved.links_judged = std::max(saved.links_judged, fresh.links_judged);
  }
  waive_and_sort(saved.findings, options.waivers);
  return saved;
}

}  // namespace detail

/// Like `explain`, for files; "-" is standard input. A saved report is a machine of its own.
inline report explain_files(const std::vector<std::string>& paths,
                            const explain_options& options = {}) {
  using namespace detail;
  std::vector<paste> pastes;
  std::vector<pasted_machine> saved;
  for (const std::string& path : paths) {
    paste file = read_paste(path);
    if (is_saved_report(file.text)) {
      saved.push_back({judge_again(parse_report(file.text, file.name), options), file.name, true});
    } else {
      pastes.push_back(std::move(file));
    }
  }
  if (saved.empty()) return explain(pastes, options);
  check_given(options);
  if (paths.size() == 1 && !gives_any(options)) return std::move(saved.front().contents);
  std::vector<skip> notes;
  std::vector<pasted_machine> machines = pasted_machines(pastes, options.separate, notes);
  for (pasted_machine& one : saved) {
    if (one.contents.nodes.empty() || !gives_any(options)) {
      machines.push_back(std::move(one));
      continue;
    }
    for (report& node : one.contents.nodes) machines.push_back({std::move(node), one.place, true});
  }
  return judge_machines(std::move(machines), std::move(notes), options);
}

/// A saved report as it is, or what `explain` makes of a paste. One that names no host gets the
/// file's name.
inline report import_report(const std::string& path) {
  using namespace detail;
  std::vector<paste> file{read_paste(path)};
  report loaded =
      is_saved_report(file[0].text) ? parse_report(file[0].text, file[0].name) : explain(file);
  if (!loaded.facts.host.name && loaded.nodes.empty()) loaded.facts.host.name = path;
  return loaded;
}

}  // namespace fullrate
