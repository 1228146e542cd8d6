// What the two suites share: choosing GPUs, and turning a workload into a step.
#pragma once

#include <algorithm>
#include <chrono>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <fullrate/facts/merge.hpp>
#include <fullrate/gpu/detail/sizing.hpp>
#include <fullrate/gpu/peers.hpp>
#include <fullrate/gpu/suite_options.hpp>
#include <fullrate/suite.hpp>

namespace fullrate::gpu::detail {

/// Adds what a workload saw. Clocks are best read while the memory works, and the link while it
/// does; any reading under load is better than none.
inline void record_load(facts& machine, gpu_facts seen, path_kind kind) {
  const gpu_facts* known = find_device(machine.gpus, seen.id);
  if (known == nullptr) return;
  if (known->coherent_host_link == true) seen.pci.links.clear();
  if (seen.new_ecc_errors) *seen.new_ecc_errors += known->new_ecc_errors.value_or(0);
  if (!seen.pci.links.empty() && !known->pci.links.empty()) {
    counters& added = seen.pci.links.front().new_errors;
    for (const auto& [name, count] : known->pci.links.front().new_errors) added[name] += count;
  }
  if (known->under_load == true && kind != path_kind::gpu_memory) {
    gpu_facts link_only;
    link_only.id = seen.id;
    link_only.pci = seen.pci;
    link_only.new_ecc_errors = seen.new_ecc_errors;
    link_only.other_processes = seen.other_processes;
    seen = std::move(link_only);
  }
  if (known->under_load == true && !seen.pci.links.empty() && kind != path_kind::host_to_gpu &&
      kind != path_kind::gpu_to_host) {
    seen.pci.links.front().current = {};
  }
  record(machine, seen);
}

/// Builds a plan, GPU by GPU. Its steps share one state, so a plan is for one thread.
class planner {
 public:
  using builder = std::function<workload(const trial&)>;

  planner(suite_options options, facts& machine) : options_{std::move(options)} {
    for (const int index : chosen()) {
      try {
        const device gpu{index};
        state_->nvml.emplace_back(std::make_unique<nvml_device>(gpu));
        const std::optional<int> node = record(machine, probe(gpu)).pci.numa_node;
        const context created{index};  // slow the first time, and no part of any step
        ready_.push_back(gpu);
        state_->nodes[index] = node;
      } catch (const error& failure) {
        const std::string id = "gpu" + std::to_string(index);
        plan_.skipped.push_back({id, failure.cause(), failure.remedy(), failure.kind(), id});
      }
    }
  }

  const std::vector<device>& gpus() const { return ready_; }
  plan finish() { return std::move(plan_); }

  /// `make(size)` gets the size of each of the `buffers` that make up the working set.
  void add_memory_step(const device& gpu, const std::string& name, int buffers,
                       std::function<workload(bytes)> make) {
    const auto build = [gpu, buffers, make = std::move(make)](const trial& given) {
      const bytes wanted = memory_working_set(gpu);
      const bytes least = std::min(wanted, std::max(4 * gpu.cache_size(), 4 * buffers * grain));
      return make(fit(gpu, given, wanted, least) / buffers / grain.count() * grain.count());
    };
    add({gpu}, gpu.id() + "/" + name, build, {});
  }

  template <class Transfer>
  void add_host_step(const device& gpu, const std::string& route, int flows, const copier& how) {
    const auto build = [gpu, flows, options = transfers(how),
                        node = state_->nodes[gpu.index()]](const trial& given) {
      transfer_options placed = options;
      placed.numa_node = choose_node(node, given);
      return Transfer{gpu, link_size(gpu, given, flows, flows), placed};
    };
    std::vector<experiment> experiments{experiment::larger_size};
    if (allowed_numa_nodes().size() > 1) experiments.push_back(experiment::other_numa_node);
    add({gpu}, gpu.id() + "/" + route + "/pinned" + suffix(how), build, std::move(experiments));
  }

  /// A ring, which crosses every GPU's links each way in as many steps as there are GPUs.
  void add_peer_steps(const copier& how) {
    if (!options_.peers || ready_.size() < 2) return;
    for (std::size_t i = 0; i < ready_.size(); ++i) {
      const device gpu = ready_[i];
      const std::optional<device> peer = next_reachable(i);
      if (!peer) {
        plan_.skipped.push_back({gpu.id() + "/peer_write" + suffix(how),
                                 "it has no direct access to another GPU",
                                 "",
                                 {},
                                 gpu.id()});
        continue;
      }
      const auto build = [gpu, far = *peer, options = transfers(how)](const trial& given) {
        const bytes wanted =
            given.experiment == experiment::larger_size ? 2 * peer_size : peer_size;
        const bytes size = fit(far, given, fit(gpu, given, wanted, least_size), least_size);
        return peer_write{gpu, far, size, options};
      };
      add({gpu, *peer}, gpu.id() + "/peer_write/" + peer->id() + suffix(how), build,
          {experiment::larger_size});
    }
  }

  /// Every GPU at once, each with a buffer on its own NUMA node.
  template <class Transfer>
  void add_shared_step(const std::string& route) {
    if (!options_.all_at_once || ready_.size() < 2) return;
    const std::string name = "gpus/" + route + "/pinned";
    const auto build = [name, all = ready_, nodes = state_->nodes,
                        options = transfers({})](const trial& given) {
      std::vector<workload> each;
      for (const device& gpu : all) {
        transfer_options placed = options;
        placed.numa_node = choose_node(nodes.at(gpu.index()), given);
        const bytes size = link_size(gpu, given, 1, static_cast<int>(all.size()));
        each.push_back(Transfer{gpu, std::min(size, host_size / 2), placed});
      }
      return together(name, std::move(each));
    };
    add(ready_, name, build, {}).device.clear();
  }

  transfer_options transfers(const copier& how) const {
    transfer_options options;
    options.copier = how;
    options.timeout = options_.timeout;
    return options;
  }

 private:
  struct shared_state {
    std::vector<std::unique_ptr<nvml_device>> nvml;  // held, so that NVML starts only once
    std::map<int, std::optional<int>> nodes;
    std::set<int> hung;
  };

  static std::string suffix(const copier& how) { return how.bind ? "/kernel" : ""; }

  std::vector<int> chosen() const {
    std::set<int> indexes{options_.devices.begin(), options_.devices.end()};
    if (options_.all_devices) {
      for (const device& gpu : devices()) indexes.insert(gpu.index());
    }
    if (indexes.empty()) indexes.insert(device::current().index());
    return {indexes.begin(), indexes.end()};
  }

  std::optional<device> next_reachable(std::size_t from) const {
    for (std::size_t ahead = 1; ahead < ready_.size(); ++ahead) {
      const device& peer = ready_[(from + ahead) % ready_.size()];
      if (ready_[from].can_reach(peer) && peer.can_reach(ready_[from])) return peer;
    }
    return std::nullopt;
  }

  static measurement run(workload work, const trial& given, facts& machine) {
    const workload_description description = work.describe();
    // Leave time to read the result back and compare it, but never more than half.
    trial timed_part = given;
    const seconds left = given.deadline - clock::now();
    timed_part.deadline -= std::chrono::duration_cast<clock::duration>(
        std::min(left / 2, description.payload / rate::from_bytes_per_second(5e9)));
    // A GPU's rates are steady, and a low one is measured again with a longer warm-up.
    measure_options timing = timed_part.timing();
    timing.warm_up = timing.warm_up.value_or(timing.budget / 20);
    timing.minimum_time = timing.budget / 20;
    measurement result = measure(work, timing);
    for (gpu_facts& seen : work.facts_under_load()) {
      record_load(machine, std::move(seen), description.path.kind);
    }
    return result;
  }

  step& add(const std::vector<device>& used, std::string name, builder build,
            std::vector<experiment> experiments) {
    step& added = plan_.steps.emplace_back();
    added.name = std::move(name);
    added.device = used.front().id();
    added.experiments = std::move(experiments);
    added.least_time = seconds{0.03};
    added.run = [used, build = std::move(build), state = state_](const trial& given, facts& all) {
      for (const device& gpu : used) {
        // Even an allocation could wait for ever on it.
        if (state->hung.count(gpu.index()) == 0) continue;
        throw error{error_kind::busy, gpu.id() + " has still not finished earlier work"};
      }
      try {
        return run(build(given), given, all);
      } catch (const error& failure) {
        if (failure.kind() == error_kind::timeout) state->hung.insert(used.front().index());
        throw;
      }
    };
    return added;
  }

  suite_options options_;
  std::vector<device> ready_;
  std::shared_ptr<shared_state> state_ = std::make_shared<shared_state>();
  plan plan_;
};

}  // namespace fullrate::gpu::detail
