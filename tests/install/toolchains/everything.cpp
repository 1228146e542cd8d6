// Runs the same on a machine with no GPU or adapter. .ci/toolchains adds every other header to it.
#include <iostream>

#include <fullrate/benchmark.hpp>
#include <fullrate/fullrate.hpp>
#include <fullrate/gpu.hpp>
#include <fullrate/rdma.hpp>

namespace fr = fullrate;
using namespace fr::literals;

fr::suite kernels();  // in kernels.cu

int main(int argc, char** argv) try {
  fr::check_options options;
  options.budget = 200ms;
  std::vector<fr::suite> suites{fr::gpu::suite{}, fr::rdma::suite{}};
#ifdef WITH_KERNELS
  suites.push_back(kernels());
#endif
  const fr::report result = fr::check(suites, options);
  std::cout << fr::to_reason(result) << '\n';
  if (result.skipped.size() + result.measurements.size() < suites.size()) return 1;

  fr::register_benchmark("memcpy", [](fr::bytes size) { return fr::host::memcpy_kernel{size}; })
      ->Arg(1 << 20)
      ->Iterations(2);
  benchmark::Initialize(&argc, argv);
  return benchmark::RunSpecifiedBenchmarks() == 1 ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
