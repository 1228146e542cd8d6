#include <cub/device/device_reduce.cuh>
#include <stdexcept>

#include "peers.hpp"

#if __has_include(<cub/device/device_transform.cuh>)
#include <cub/device/device_transform.cuh>
#define HAS_DEVICE_TRANSFORM
#endif

namespace {

struct same {
  __device__ double operator()(double b) const { return b; }
};
struct triad {
  __device__ double operator()(double b, double c) const { return b + 3 * c; }
};

void require(cudaError_t status) {
  if (status != cudaSuccess) {
    throw std::runtime_error{std::string{"CUB: "} + cudaGetErrorString(status)};
  }
}

}  // namespace

std::vector<peer> cub_peers(const arrays& on) {
  const int count = static_cast<int>(on.count);
  std::vector<peer> peers;
  peers.push_back({"cub::DeviceReduce", "read", [=](cudaStream_t stream) {
                     std::size_t size = on.scratch_size;
                     require(cub::DeviceReduce::Sum(on.scratch, size, on.b, on.a, count, stream));
                   }});
#ifdef HAS_DEVICE_TRANSFORM
  peers.push_back({"cub::DeviceTransform", "copy", [=](cudaStream_t stream) {
                     require(cub::DeviceTransform::Transform(on.b, on.a, count, same{}, stream));
                   }});
  peers.push_back({"cub::DeviceTransform", "triad", [=](cudaStream_t stream) {
                     require(cub::DeviceTransform::Transform(cuda::std::make_tuple(on.b, on.c),
                                                             on.a, count, triad{}, stream));
                   }});
#endif
  return peers;
}
