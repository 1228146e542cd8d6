// Every public header in one program, which runs the same on a machine with no GPU or adapter.
#include <iostream>

#include <fullrate/benchmark.hpp>
#include <fullrate/compare/compare.hpp>
#include <fullrate/compare/json.hpp>
#include <fullrate/compare/text.hpp>
#include <fullrate/fullrate.hpp>
#include <fullrate/gpu.hpp>
#include <fullrate/gpudirect.hpp>
#include <fullrate/import/explain.hpp>
#include <fullrate/import/files.hpp>
#include <fullrate/mpi.hpp>
#include <fullrate/mpi/rdma.hpp>
#include <fullrate/output/html.hpp>
#include <fullrate/output/json.hpp>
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
