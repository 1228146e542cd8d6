// fullrate for a C or Fortran application, in one file. Compile it with
//
//   c++ -std=c++17 -O2 -I include -c wrapper.cpp
//
// and link the application with wrapper.o -lstdc++ -lm -pthread. From C:
//
//   int fullrate_check(double budget_seconds, char* reason, int capacity);
//
// From Fortran:
//
//   interface
//     integer(c_int) function fullrate_check(budget_seconds, reason, capacity) bind(c)
//       use iso_c_binding
//       real(c_double), value :: budget_seconds
//       character(kind=c_char) :: reason(*)
//       integer(c_int), value :: capacity
//     end function
//   end interface
#include <cstdio>
#include <exception>

#include <fullrate/fullrate.hpp>

/// Returns 1 if the node fails, 2 if the check could not run, and 0 otherwise. `reason` gets one
/// line, ended by a NUL.
extern "C" int fullrate_check(double budget_seconds, char* reason, int capacity) {
  const auto tell = [&](const char* text) {
    if (capacity > 0) std::snprintf(reason, static_cast<std::size_t>(capacity), "%s", text);
  };
  try {
    fullrate::check_options options;
    options.budget = fullrate::seconds{budget_seconds};
    // Add fullrate::gpu::suite{} and fullrate::rdma::suite{} here, with their headers and
    // libraries.
    const auto report = fullrate::check({fullrate::host::suite{}}, options);
    tell(fullrate::to_reason(report).c_str());
    return report.verdict() == fullrate::verdict::fail ? 1 : 0;
  } catch (const std::exception& failure) {
    tell(failure.what());
    return 2;
  }
}
