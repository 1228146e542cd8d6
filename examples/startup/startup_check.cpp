// A start-up check inside an application. It needs no nvcc, and a node that lacks a GPU or an
// adapter just has those paths skipped.
#include <iostream>

#include <fullrate/fullrate.hpp>
#include <fullrate/gpu.hpp>
#include <fullrate/rdma.hpp>

namespace fr = fullrate;
using namespace fr::literals;

int main() try {
  fr::check_options options;
  options.budget = 2s;
  options.shared_node = true;  // other jobs may run here, so a low rate alone cannot fail
  const auto report = fr::check({fr::host::suite{}, fr::gpu::suite{}, fr::rdma::suite{}}, options);
  if (report.verdict() == fr::verdict::fail) {
    std::cerr << report;
    return 1;
  }
  std::cout << "start-up check: " << report.verdict() << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
