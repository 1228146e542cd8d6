// How much of the memory's peak does a copy reach, by the width of its accesses and by its size?
// Usage: gpu-width-sweep [LARGEST], such as 256MiB.
#include <fullrate/core/parse.hpp>
#include <fullrate/core/sweep.hpp>
#include <fullrate/gpu.cuh>
#include <iomanip>
#include <iostream>

namespace fr = fullrate;
using namespace fr::literals;

// One access at a time in each thread, as most kernels are written, unless `Unroll` says otherwise.
template <int Width, int Unroll = 1>
void print_share(const fr::gpu::device& device, fr::bytes size, fr::rate peak) {
  fr::measure_options brief;
  brief.budget = 50ms;
  const auto result = fr::measure(fr::gpu::copy_kernel<Width, Unroll>{device, size}, brief);
  if (result.verification != fr::verification::passed) throw std::runtime_error{"corrupted data"};
  std::cout << std::setw(7) << std::lround(100 * (result.median / peak)) << '%';
}

int main(int argc, char** argv) try {
  const auto device = fr::gpu::device::current();
  const auto peak = device.peak();
  if (!peak) throw std::runtime_error{device.name() + " does not report its memory's peak"};
  const fr::bytes largest =
      argc > 1 ? fr::parse_bytes(argv[1]) : fr::gpu::memory_working_set(device) / 2;

  std::cout << device.name() << ", as a share of " << *peak << "\n"
            << "      size     1 B     2 B     4 B     8 B    16 B    32 B   tuned\n";
  for (const fr::bytes size : fr::sweep_sizes(std::max(largest / 256, 1_B), largest, 1)) {
    std::cout << std::setw(10) << size;
    print_share<1>(device, size, *peak);
    print_share<2>(device, size, *peak);
    print_share<4>(device, size, *peak);
    print_share<8>(device, size, *peak);
    print_share<16>(device, size, *peak);
    print_share<32>(device, size, *peak);
    print_share<16, 0>(device, size, *peak);
    std::cout << (2 * size < 4 * device.cache_size() ? "  partly or all from the L2\n" : "\n");
  }
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
