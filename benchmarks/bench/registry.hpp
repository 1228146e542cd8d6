#pragma once

#include <vector>

#include <fullrate/facts/facts.hpp>

// The parts of fullrate-bench. A source file adds its own with, at namespace scope,
//
//   const bench::part gpu{[](fullrate::facts& machine) { fullrate::register_benchmark(...); }};
//
// `machine` holds what sysfs says; what a part adds to it goes into the benchmark's context.
namespace bench {

using definition = void (*)(fullrate::facts& machine);

inline std::vector<definition>& parts() {
  static std::vector<definition> all;
  return all;
}

struct part {
  explicit part(definition define) { parts().push_back(define); }
};

}  // namespace bench
