#pragma once

#include <algorithm>
#include <array>
#include <ctime>
#include <exception>
#include <functional>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <fullrate/diagnose/diagnose.hpp>
#include <fullrate/facts/process.hpp>
#include <fullrate/facts/sysfs.hpp>
#include <fullrate/facts/sysfs/errors.hpp>
#include <fullrate/suite.hpp>

namespace fullrate {

/// How to judge, and what a check may spend.
struct check_options : diagnose_options {
  /// For everything but the drivers' own start-up, such as CUDA making its contexts, which can take
  /// longer than the whole check. A step that has started is not interrupted.
  seconds budget{2.0};
  /// The most host memory to hold at once. By default, what the caches call for, up to half of what
  /// is available.
  std::optional<bytes> host_memory{};
  /// The same for each GPU's memory.
  std::optional<bytes> gpu_memory{};
  /// Called on the caller's thread before each step, with its name and what is known so far.
  std::function<void(const std::string& step, const report& so_far)> progress{};
  /// Called once on the facts from sysfs, to add or correct some.
  std::function<void(facts&)> amend_facts{};
  /// The folder that stands for /sys.
  std::string sysfs = "/sys";
};

namespace detail {

inline std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  ::gmtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

/// Runs `action`, and returns what it threw as a skip.
template <class Action>
std::optional<skip> failure_of(const std::string& name, const std::string& device, Action action) {
  try {
    action();
    return std::nullopt;
  } catch (const error& failure) {
    return skip{name, failure.cause(), failure.remedy(), failure.kind(), device};
  } catch (const std::bad_alloc&) {
    return skip{name, "memory ran out", "lower the memory budget", error_kind::out_of_memory,
                device};
  } catch (const std::exception& failure) {
    return skip{name, failure.what(), {}, error_kind::system, device};
  }
}

/// One call of `check`.
class check_run {
 public:
  explicit check_run(const check_options& options) : options_{options} {
    if (!(options.budget > seconds{} && options.budget < seconds{1e7})) {
      reject("the budget must be a positive time under 100 days, not " + to_string(options.budget));
    }
  }

  report run(const std::vector<suite>& suites) {
    out_.time = utc_now();
    announce("facts");
    out_.facts = read_sysfs({options_.sysfs});
    add_process_facts(out_.facts.host);
    if (options_.amend_facts) options_.amend_facts(out_.facts);
    for (const suite& one : suites) prepare(one);
    first_round();
    second_opinions();
    experiments();
    refresh_errors(out_.facts, options_.sysfs);
    out_.elapsed = watch_.elapsed();
    return diagnose(std::move(out_), options_);
  }

 private:
  /// The first round leaves the rest of the budget for measuring again.
  static constexpr double first_share = 0.65;

  /// A step that gave a measurement, at the same index as it.
  struct finished {
    const step* source;
    seconds slot;
  };

  /// A little is held back for the diagnosis, and for steps that overrun.
  seconds left() const { return options_.budget * 0.95 + start_up_ - watch_.elapsed(); }

  void announce(const std::string& name) const {
    if (options_.progress) options_.progress(name, out_);
  }

  void out_of_time(const std::string& name, const std::string& device) {
    out_.skipped.push_back({name, "it did not fit the budget of " + to_string(options_.budget),
                            "allow more time", std::nullopt, device});
  }

  void prepare(const suite& one) {
    if (left() <= seconds{}) return out_of_time(one.name(), "");
    announce(one.name());
    plan planned;
    const stopwatch preparing;
    if (auto failure = failure_of(one.name(), "", [&] { planned = one.prepare(out_.facts); })) {
      planned.skipped.push_back(std::move(*failure));
    }
    start_up_ += std::max(preparing.elapsed() - options_.budget / 20, seconds{});
    for (step& next : planned.steps) steps_.push_back(std::move(next));
    for (skip& skipped : planned.skipped) out_.skipped.push_back(std::move(skipped));
  }

  std::optional<skip> attempt(const step& source, seconds slot, std::optional<experiment> variation,
                              measurement& result) {
    announce(source.name);
    const trial limits{clock::now() + std::chrono::duration_cast<clock::duration>(slot),
                       options_.host_memory, options_.gpu_memory, variation};
    auto failure =
        failure_of(source.name, source.device, [&] { result = source.run(limits, out_.facts); });
    result.description.name = source.name;
    result.experiment = variation;
    result.attempts = 1;
    return failure;
  }

  void first_round() {
    const seconds reserve = left() * (1 - first_share);
    const auto weight_of = [](const step& one) { return one.weight > 0 ? one.weight : 1.0; };
    double weight = 0;
    for (const step& next : steps_) weight += weight_of(next);
    for (const step& next : steps_) {
      const seconds slot =
          std::max((left() - reserve) * (weight_of(next) / weight), next.least_time);
      weight -= weight_of(next);
      if (slot > left()) {
        out_of_time(next.name, next.device);
        continue;
      }
      measurement result;
      auto failure = attempt(next, slot, std::nullopt, result);
      // An error that would fail the node gets a second chance too.
      if (failure && failure->cause == error_kind::device_failure && slot <= left()) {
        failure = attempt(next, slot, std::nullopt, result);
        if (!failure) result.stability = stability::unstable;
      }
      if (failure) {
        out_.skipped.push_back(std::move(*failure));
        continue;
      }
      out_.measurements.push_back({std::move(result)});
      finished_.push_back({&next, slot});
    }
  }

  /// The measurements that fall short, the furthest first.
  std::vector<std::size_t> shortfalls(const report& judged) const {
    std::vector<std::size_t> found;
    for (std::size_t i = 0; i < finished_.size(); ++i) {
      const judged_measurement& result = judged.measurements[i];
      if (result.outcome >= verdict::warn && result.verification != verification::failed)
        found.push_back(i);
    }
    std::stable_sort(found.begin(), found.end(), [&](std::size_t a, std::size_t b) {
      return judged.measurements[a].share().value_or(0) <
             judged.measurements[b].share().value_or(0);
    });
    return found;
  }

  /// Interference only ever slows a path, so the better of two results is the truer.
  void second_opinions() {
    const std::vector<std::size_t> doubted = shortfalls(diagnose(out_, options_));
    auto waiting = static_cast<double>(doubted.size());
    for (const std::size_t index : doubted) {
      const auto& [source, first_slot] = finished_[index];
      const seconds slot = std::max(
          {std::min(first_slot, left() * 0.7 / waiting--), first_slot / 2, source->least_time});
      measurement again;
      if (slot > left() || attempt(*source, slot, std::nullopt, again)) continue;
      measurement& kept = out_.measurements[index];
      const bool erratic = kept.median < again.median * far_below;
      if (again.median > kept.median || again.verification == verification::failed)
        kept = std::move(again);
      if (erratic) kept.stability = stability::unstable;
      kept.attempts = 2;
    }
  }

  /// Whether a confirmed cause already accounts for the measurement.
  static bool settled(const report& judged, std::size_t index) {
    const judged_measurement& result = judged.measurements[index];
    return result.outcome < verdict::warn ||
           std::any_of(judged.findings.begin(), judged.findings.end(), [&](const finding& found) {
             return found.certainty == certainty::confirmed && found.owner &&
                    found.severity != severity::note &&
                    has(found.measurements, result.description.name);
           });
  }

  void experiments() {
    report judged = diagnose(out_, options_);
    for (const std::size_t index : shortfalls(judged)) {
      const auto& [source, first_slot] = finished_[index];
      std::vector<experiment> variations = source->experiments;
      const measurement& first = judged.measurements[index];
      if (!has(variations, experiment::longer_warm_up) &&
          (first.stability == stability::rising ||
           first.description.path.kind == path_kind::gpu_memory)) {
        variations.push_back(experiment::longer_warm_up);
      }
      for (const experiment variation : variations) {
        const double longer = variation == experiment::longer_warm_up ? 4 : 1;
        const seconds slot = std::min(first_slot * longer, left());
        if (settled(judged, index) || slot < source->least_time) break;
        measurement result;
        if (attempt(*source, slot, variation, result)) continue;
        out_.measurements.push_back({std::move(result)});
        judged = diagnose(out_, options_);
      }
    }
  }

  const check_options& options_;
  stopwatch watch_;
  /// Time that suites took to prepare, beyond the little that anything but a driver needs.
  seconds start_up_{};
  report out_;
  std::vector<step> steps_;
  std::vector<finished> finished_;
};

}  // namespace detail

/// Measures and judges this machine. What falls short is measured again, and varied if that can
/// tell causes apart. An absent or failing device becomes part of the report; only bad options
/// throw.
inline report check(const std::vector<suite>& suites, const check_options& options = {}) {
  return detail::check_run{options}.run(suites);
}

}  // namespace fullrate
