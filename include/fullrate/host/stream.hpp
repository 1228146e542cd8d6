#pragma once

#include <algorithm>
#include <memory>
#include <string>
#include <vector>

#include <fullrate/core/cpus.hpp>
#include <fullrate/core/pages.hpp>
#include <fullrate/host/loops.hpp>
#include <fullrate/host/options.hpp>
#include <fullrate/host/pattern.hpp>
#include <fullrate/host/team.hpp>

namespace fullrate::host::detail {

/// One pass over `size` bytes of each array. Returns the sum, for a read.
using pass_function = std::uint64_t (*)(const arrays& on, std::size_t size);

/// One way to do an operation.
struct loop_variant {
  pass_function pass;
  bool streaming;
  std::size_t lanes = 1;
};

inline std::size_t array_count(operation what) {
  return what == operation::triad ? 3 : what == operation::copy ? 2 : 1;
}

inline std::vector<int> choose_cpus(const kernel_options& options) {
  if (!options.threads) return usable_cpus(options.numa_node);
  std::vector<int> cpus = order_cpus(allowed_cpus(), options.numa_node).cpus;
  if (*options.threads < 1 || static_cast<std::size_t>(*options.threads) > cpus.size()) {
    reject("cannot run " + std::to_string(*options.threads) + " threads on the " +
               counted(cpus.size(), "CPU") + " that this process may use",
           "choose from 1 to " + std::to_string(cpus.size()));
  }
  cpus.resize(static_cast<std::size_t>(*options.threads));
  return cpus;
}

/// The workload behind every host kernel: a team, and each member's part of the arrays.
class stream {
 public:
  /// `variants` lists the usual best in memory first; it holds both kinds of store if the choice is
  /// open.
  stream(const std::string& name, operation what, const std::vector<loop_variant>& variants,
         bytes size, const kernel_options& options)
      : what_{what} {
    if (size < 8_B) {
      reject("host/" + name + " cannot run on " + to_string(size),
             "give at least 8 bytes, one double");
    }
    size = size / 8 * 8;
    const bytes total = size * array_count(what);
    const std::vector<int> cpus = choose_cpus(options);
    require_memory(total, "host/" + name + " on " + to_string(size) + " an array");
    team_ = std::make_unique<team>(cpus);
    lay_out(size.count(), options);

    description_ = {"host/" + name, size, total, total, byte_counting::traffic};
    if (what == operation::triad) description_.flops = size / 8_B * 2;
    conditions& path = description_.path;
    path.kind = path_kind::host_memory;
    path.operation = name;
    path.moved_by = mover::cpu;
    path.threads = static_cast<int>(cpus.size());
    path.numa_node = single_node();
    path.unoptimized = !has_assembly_loops;  // nobody has tuned the plain loops

    const bool outgrows = total > last_level_cache(cpus).value_or(32_MiB);
    // In a cache, one lane is best.
    const auto misfit = [&](const loop_variant& one) {
      return std::pair{one.streaming != outgrows, !outgrows && one.lanes != 1};
    };
    pass_ = std::min_element(variants.begin(), variants.end(), [&](const auto& a, const auto& b) {
              return misfit(a) < misfit(b);
            })->pass;
    if (options.search) search(variants);
  }

  workload_description describe() const { return description_; }

  seconds run(std::uint64_t passes) {
    if (passes > 0) scalar_ = scalar_ < 1000 ? scalar_ + 1 : 2;  // so that stale results show
    return team_->run([&](std::size_t member) {
      part& own = parts_[member];
      own.on.scalar = scalar_;
      std::uint64_t sum = own.sum;
      for (std::uint64_t i = 0; i < passes; ++i) {
        sum = pass_(own.on, own.size);
        asm volatile("" : : "r"(sum) : "memory");
      }
      own.sum = sum;
    });
  }

  bool verify() {
    const pattern expected{[&](std::size_t i) {
      if (what_ == operation::write) return scalar_;
      return first_input(i) + (what_ == operation::triad ? scalar_ * second_input(i) : 0);
    }};
    std::atomic<bool> intact{true};
    team_->run([&](std::size_t member) {
      const part& own = parts_[member];
      if (what_ == operation::read ? own.sum != expected.sum(own.size)
                                   : !expected.matches(own.on.a, own.size)) {
        intact = false;
      }
    });
    return intact;
  }

 private:
  struct part {
    arrays on;
    std::size_t size;
    std::uint64_t sum;
  };

  static double first_input(std::size_t i) { return pattern::scrambled(i); }
  static double second_input(std::size_t i) { return pattern::scrambled(i + pattern::period); }

  static std::size_t round_up(std::size_t size, std::size_t unit) {
    return (size + unit - 1) / unit * unit;
  }

  /// Each member gets pages of its own, and touches them first.
  void lay_out(std::size_t size, const kernel_options& options) {
    const std::size_t share = round_up((size + team_->size() - 1) / team_->size(), loop_step);
    // Arrays a whole number of pages apart would fight over cache sets and alias in the store
    // queue.
    const std::size_t stride = round_up(share, 4096) + 10 * loop_step;
    const std::size_t used = stride * array_count(what_);
    const std::size_t chunk =
        round_up(used, used >= 8 * pages::huge_page ? pages::huge_page : 4096);
    memory_ = pages{bytes{chunk} * team_->size(), options.numa_node, options.huge_pages};
    for (std::size_t member = 0; member < team_->size(); ++member) {
      std::byte* const a = memory_.data() + member * chunk;
      std::byte* const b = array_count(what_) > 1 ? a + stride : a;
      parts_.push_back(
          {{a, b, b + stride, scalar_}, std::min(share, size - std::min(size, member * share)), 0});
    }
    const pattern first{first_input};
    const pattern second{second_input};
    team_->run([&](std::size_t member) {
      const part& own = parts_[member];
      // Writing once to each page places it.
      for (std::size_t at = 0; at < own.size; at += 4096) own.on.a[at] = std::byte{1};
      if (what_ != operation::write) first.fill(own.on.a + (own.on.b - own.on.a), own.size);
      if (what_ == operation::triad) second.fill(own.on.a + 2 * stride, own.size);
    });
  }

  /// The node that holds the memory, if a sample of its pages all lie on one.
  std::optional<int> single_node() const {
    const auto node = numa_node_of(memory_.data());
    for (const part& one : parts_) {
      for (std::size_t i = 0; i < 4 && one.size > 0; ++i) {
        if (numa_node_of(one.on.a + i * (pages::huge_page + 4096) % one.size) != node)
          return std::nullopt;
      }
    }
    return node;
  }

  void search(const std::vector<loop_variant>& variants) {
    const std::uint64_t passes =
        std::max<std::uint64_t>((64_MiB).count() / description_.traffic.count(), 1);
    std::vector<seconds> best(variants.size(), seconds::max());
    for (int round = 0; round < 3; ++round) {
      for (std::size_t i = 0; i < variants.size(); ++i) {
        pass_ = variants[i].pass;
        best[i] = std::min(best[i], run(passes));
      }
    }
    pass_ = variants[static_cast<std::size_t>(std::min_element(best.begin(), best.end()) -
                                              best.begin())]
                .pass;
  }

  operation what_;
  workload_description description_;
  pages memory_;
  std::vector<part> parts_;
  std::unique_ptr<team> team_;
  pass_function pass_ = nullptr;
  double scalar_ = 2;
};

}  // namespace fullrate::host::detail
