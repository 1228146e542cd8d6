// The kernels whose machine code is read: every width, alone and unrolled.
#include <fullrate/gpu/detail/kernels.cuh>

#include <vector>

using namespace fullrate::gpu::detail;

template <int Width, int Unroll>
void instantiate(std::vector<const void*>& kernels) {
  kernels.push_back(reinterpret_cast<const void*>(copy_packets<Width, Unroll>));
  kernels.push_back(reinterpret_cast<const void*>(read_packets<Width, Unroll>));
  kernels.push_back(reinterpret_cast<const void*>(write_packets<Width, Unroll>));
  if constexpr (Width >= 4) {
    kernels.push_back(reinterpret_cast<const void*>(triad_packets<Width, Unroll>));
  }
}

std::vector<const void*> kernels() {
  std::vector<const void*> all;
  instantiate<1, 8>(all);
  instantiate<2, 8>(all);
  instantiate<4, 4>(all);
  instantiate<8, 4>(all);
  instantiate<16, 1>(all);
  instantiate<16, 2>(all);
  instantiate<16, 4>(all);
  instantiate<16, 8>(all);
  instantiate<32, 1>(all);
  instantiate<32, 4>(all);
  return all;
}
