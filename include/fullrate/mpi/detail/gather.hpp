// From the nodes' reports to the job's.
#pragma once

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fullrate/mpi/detail/job.hpp>

namespace fullrate::mpi::detail {

inline bool is_reported(const node& host, const std::string& subject, const std::string& words) {
  const auto covers = [&](const finding& found) {
    return found.severity != severity::note &&
           (found.subject == subject || (!words.empty() && contains(found.evidence, words)));
  };
  return std::any_of(host.own.findings.begin(), host.own.findings.end(), covers) ||
         std::any_of(host.findings.begin(), host.findings.end(), covers);
}

/// Names the nodes that have fewer of something than most of their group.
template <class Count>
void find_fewer(job& all, const machine_group& group, const char* subject, const char* noun,
                Count count) {
  std::map<std::size_t, std::size_t> votes;
  for (const std::size_t place : group.machines) ++votes[count(all.nodes[place])];
  for (const auto& [usual, voters] : votes) {
    if (2 * voters <= group.machines.size()) continue;
    for (const std::size_t place : group.machines) {
      node& host = all.nodes[place];
      if (count(host) >= usual || is_reported(host, subject, "")) continue;
      host.findings.push_back({"device-missing", subject, severity::warn,
                               "it has " + counted(count(host), noun) +
                                   ", and most like nodes have " + std::to_string(usual),
                               "Look for the device in `lspci`, `ibstat` and `dmesg`, and check "
                               "that the job may use it.",
                               certainty::confirmed});
    }
  }
}

/// On one machine an absent device is only skipped. Here the other nodes show that it should work.
inline void find_absences(job& all, const machine_group& group) {
  find_fewer(all, group, "gpu", "GPU", [](const node& host) { return host.own.facts.gpus.size(); });
  find_fewer(all, group, "rdma", "active RDMA port", [](const node& host) {
    const auto& ports = host.own.facts.ports;
    return static_cast<std::size_t>(std::count_if(
        ports.begin(), ports.end(), [](auto& port) { return port.state == port_state::active; }));
  });
  std::map<std::string, std::size_t> sufferers;
  for (const std::size_t place : group.machines) {
    for (const skip& one : all.nodes[place].own.skipped) sufferers[one.name] += one.cause ? 1U : 0U;
  }
  for (const std::size_t place : group.machines) {
    node& host = all.nodes[place];
    for (const skip& one : host.own.skipped) {
      const std::string& subject = one.device.empty() ? one.name : one.device;
      const bool common = 2 * sufferers[one.name] > group.machines.size();
      const bool port = find_device(host.own.facts.ports, subject) != nullptr;
      if (!one.cause || (common && one.cause != error_kind::system) ||
          is_reported(host, subject, one.reason) || (port && is_reported(host, "rdma", ""))) {
        continue;
      }
      host.findings.push_back(
          {one.cause == error_kind::unavailable ? "device-missing" : "unexplained", subject,
           severity::warn, one.name + " was not measured here: " + one.reason, one.remedy,
           certainty::confirmed});
    }
  }
}

inline std::string subject_on(const std::string& hosts, const finding& found) {
  return found.subject == "host" ? hosts : hosts + "/" + found.subject;
}

/// Adds the job's findings to the node's own. All that makes it a slow node becomes one finding.
inline void close_node(node& host, const std::vector<waiver>& waivers) {
  constexpr int most_reasons = 4;
  waive_and_sort(host.findings, {});
  std::vector<finding>& findings = host.own.findings;
  std::size_t slow = 0;
  int reasons = 0;
  for (finding& found : host.findings) {
    if (found.id != "slow-node" || reasons++ == 0) {
      if (found.id == "slow-node") slow = findings.size();
      findings.push_back(std::move(found));
      continue;
    }
    if (reasons <= most_reasons) findings[slow].evidence += "; also " + found.evidence;
    for (std::string& name : found.measurements) findings[slow].measurements.push_back(name);
  }
  for (finding& found : findings) {
    for (const waiver& one : waivers) {
      found.waived |= one.id == found.id &&
                      (one.subject == host.name || one.subject == subject_on(host.name, found));
    }
  }
  waive_and_sort(findings, waivers);
}

/// A finding stands once for each node, unless it is a note or many nodes share it.
inline void gather_findings(job& all) {
  constexpr std::size_t many = 5;
  const auto key = [](const finding& found) {
    return std::tuple{found.id, found.subject, found.severity, found.waived};
  };
  std::map<decltype(key({})), std::vector<std::size_t>> sharers;
  for (std::size_t place = 0; place < all.nodes.size(); ++place) {
    for (const finding& found : all.nodes[place].own.findings) {
      std::vector<std::size_t>& places = sharers[key(found)];
      if (places.empty() || places.back() != place) places.push_back(place);
    }
  }
  for (std::size_t place = 0; place < all.nodes.size(); ++place) {
    const node& host = all.nodes[place];
    for (const finding& found : host.own.findings) {
      const std::vector<std::size_t>& places = sharers[key(found)];
      const bool grouped =
          found.id != "slow-node" && places.size() >= (found.severity == severity::note ? 2 : many);
      if (grouped && places.front() != place) continue;
      finding& added = all.whole.findings.emplace_back(found);
      added.subject = subject_on(grouped ? all.names_of(places) : host.name, found);
      if (grouped) added.evidence = "on " + host.name + ", for one, " + found.evidence;
    }
  }
}

inline void gather_skips(job& all) {
  using key = std::pair<std::string, std::optional<error_kind>>;
  std::map<key, std::pair<skip, std::vector<std::size_t>>> shared;
  for (std::size_t place = 0; place < all.nodes.size(); ++place) {
    for (const skip& one : all.nodes[place].own.skipped) {
      shared.try_emplace({one.name, one.cause}, one, 0).first->second.second.push_back(place);
    }
  }
  for (auto& entry : shared) {
    auto& [one, places] = entry.second;
    if (all.nodes.size() > 1) one.reason = "on " + all.names_of(places) + ", " + one.reason;
    all.whole.skipped.push_back(std::move(one));
  }
}

inline report gather(job& all) {
  for (const machine_group& group : all.groups) find_absences(all, group);
  for (node& host : all.nodes) close_node(host, all.options.waivers);
  gather_findings(all);
  gather_skips(all);
  report whole = std::move(all.whole);
  waive_and_sort(whole.findings, all.options.waivers);
  whole.nodes.reserve(all.nodes.size());
  for (node& host : all.nodes) {
    whole.links_judged += host.own.links_judged;
    whole.nodes.push_back(std::move(host.own));
  }
  return whole;
}

/// What the other ranks get: the same verdict, in a size that does not grow with the job.
inline report abridged(const report& whole) {
  const auto first = [](const auto& items) {
    const auto count = static_cast<std::ptrdiff_t>(std::min<std::size_t>(items.size(), 16));
    return std::decay_t<decltype(items)>{items.begin(), items.begin() + count};
  };
  report brief{{},
               first(whole.measurements),
               first(whole.findings),
               first(whole.skipped),
               whole.links_judged,
               whole.time};
  brief.elapsed = whole.elapsed;
  // A pass rests on something judged, which may be among what was left out.
  for (const report& own : whole.nodes) {
    for (const judged_measurement& result : own.measurements) {
      if (brief.verdict() != verdict::unknown) return brief;
      if (result.outcome != verdict::unknown) brief.measurements.push_back(result);
    }
  }
  return brief;
}

}  // namespace fullrate::mpi::detail
