#pragma once

#include <algorithm>
#include <optional>
#include <string>
#include <utility>

#include <fullrate/host/kernels.hpp>
#include <fullrate/suite.hpp>

namespace fullrate::host {

struct suite_options {
  /// As in `kernel_options`.
  std::optional<int> threads{};
  std::optional<int> numa_node{};
  /// The peak of all the machine's DRAM, where the machine does not tell it.
  std::optional<rate> peak{};
};

/// Read, write, copy and triad on host memory, from every core that the caller may use.
class suite {
 public:
  suite() = default;
  explicit suite(const suite_options& options) : options_{options} {}

  std::string name() const { return "host"; }

  plan prepare(facts& machine) const {
    if (options_.peak && !(*options_.peak > rate{})) {
      detail::reject("the DRAM's peak cannot be " + to_string(*options_.peak));
    }
    if (options_.peak) machine.host.dram_peak = options_.peak;
    plan planned;
    add<triad_kernel<>>(planned, "triad", 3);
    add<read_kernel<>>(planned, "read", 1);
    add<copy_kernel<>>(planned, "copy", 2);
    add<write_kernel<>>(planned, "write", 1);
    return planned;
  }

 private:
  /// The working set that fits the memory and the time allowed.
  static bytes working_set(const kernel_options& options, const trial& limits) {
    const std::vector<int> cpus = detail::choose_cpus(options);
    const bytes cache = detail::last_level_cache(cpus).value_or(32_MiB);
    const bytes room = std::min(limits.host_memory.value_or(1024_TiB),
                                detail::available_memory().value_or(1024_TiB) / 2);
    // Touching fresh pages is the slow part, and gets half of the time.
    const seconds time = limits.deadline - std::chrono::steady_clock::now();
    const rate first_touch = std::min(1.5_GB_per_s * cpus.size(), 48_GB_per_s);
    // The margin is for the threads' stacks, and for rounding each one's part up to huge pages.
    const auto fits = [&](bytes size) { return size + size / 8 + 1_MiB * cpus.size() <= room; };
    bytes size = memory_working_set(options);
    while (size / 4 >= cache && (!fits(size) || size / first_touch > time / 2)) size = size / 2;
    if (!fits(size)) {
      throw error{error_kind::out_of_memory,
                  "outgrowing the " + to_string(cache) + " cache takes over " + to_string(size) +
                      ", and the check may use " + to_string(room),
                  "allow more host memory"};
    }
    if (size / first_touch > 2 * time) {
      throw error{error_kind::unavailable,
                  "setting up " + to_string(size) + " to outgrow the cache does not fit the budget",
                  "allow more time"};
    }
    return size;
  }

  template <class Kernel>
  void add(plan& planned, const std::string& operation, int arrays) const {
    const kernel_options options{options_.threads, options_.numa_node};
    step next;
    next.name = "host/" + operation;
    next.run = [options, arrays](const trial& limits, facts&) {
      Kernel kernel{working_set(options, limits) / arrays, options};
      return measure(kernel, limits.timing());
    };
    next.weight = 2;
    next.least_time = seconds{0.06};
    planned.steps.push_back(std::move(next));
  }

  suite_options options_;
};

}  // namespace fullrate::host
