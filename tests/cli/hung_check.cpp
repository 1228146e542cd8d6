// A check whose second step never returns, under the command's watchdog.
#include <fullrate/check.hpp>
#include <fullrate/testing.hpp>

#include "common.hpp"
#include "watchdog.hpp"

namespace fr = fullrate;
using namespace fr::literals;

struct hanging_suite {
  static std::string name() { return "gpu"; }
  static fr::plan prepare(fr::facts&) {
    const auto sound = [](const fr::trial&, fr::facts&) {
      return fr::measure(fr::scripted_workload{1_MB, 1_GB_per_s});
    };
    const auto stuck = [](const fr::trial&, fr::facts&) {
      std::this_thread::sleep_for(1h);
      return fr::measurement{};
    };
    return {{{"gpu0/sound", sound}, {"gpu1/stuck", stuck}}};
  }
};

int main() try {
  cli::output_flags output;
  output.json = "-";
  fr::check_options options;
  cli::watchdog guard{3s, options,
                      [&](const fr::report& result) { return cli::finish(result, output); }};
  options.progress = [&](const std::string& step, const fr::report& so_far) {
    guard.enter(step, so_far);
  };
  fr::check({hanging_suite{}}, options);
} catch (const std::exception&) {
  return 2;
}
