// Is a kernel worth its transfers? Times one with its data copied in and out, out only, and not at
// all, at 2, 8 and 32 operations a word. Usage: gpu-offload [SIZE], such as 256MiB.
#include <cmath>
#include <fullrate/core/parse.hpp>
#include <fullrate/gpu.hpp>
#include <iostream>
#include <memory>

namespace fr = fullrate;
using namespace fr::literals;
using floats = std::unique_ptr<float, cudaError_t (*)(void*)>;

template <int Operations>
__host__ __device__ float iterate(float x) {
  for (int i = 0; i < Operations / 2; ++i) x = x * 0.99F + 0.5F;
  return x;
}

template <int Operations>
__global__ void transform(float* out, const float* in, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i < count) out[i] = iterate<Operations>(in[i]);
}

floats allocate(fr::bytes size, bool on_host) {
  void* address = nullptr;
  const auto status =
      on_host ? cudaMallocHost(&address, size.count()) : cudaMalloc(&address, size.count());
  if (status != cudaSuccess) throw std::runtime_error{"cannot allocate " + fr::to_string(size)};
  return {static_cast<float*>(address), on_host ? cudaFreeHost : cudaFree};
}

template <int Operations>
void compare(const fr::gpu::device& device, fr::bytes size, std::optional<fr::rate>& copy_rate) {
  const std::size_t count = size.count() / sizeof(float);
  if (count == 0) throw std::runtime_error{fr::to_string(size) + " holds no word"};
  const floats input = allocate(size, true), output = allocate(size, true);
  const floats in = allocate(size, false), out = allocate(size, false);
  for (std::size_t i = 0; i < count; ++i) input.get()[i] = static_cast<float>(i % 1000);

  const auto time = [&](const std::string& name, bool copy_in, bool copy_out) {
    const auto pass = [&](cudaStream_t s) {
      if (copy_in) cudaMemcpyAsync(in.get(), input.get(), size.count(), cudaMemcpyDefault, s);
      const auto blocks = static_cast<unsigned>((count + 255) / 256);
      transform<Operations><<<blocks, 256, 0, s>>>(out.get(), in.get(), count);
      if (copy_out) cudaMemcpyAsync(output.get(), out.get(), size.count(), cudaMemcpyDefault, s);
    };
    fr::gpu::timed_options options;
    options.name = std::to_string(Operations) + " operations, " + name;
    options.flops = static_cast<double>(Operations * count);
    options.verify = [&] {
      return std::abs(output.get()[count - 1] - iterate<Operations>(input.get()[count - 1])) < 0.01;
    };
    fr::measure_options brief;
    brief.budget = 200ms;
    const auto result = fr::measure(fr::gpu::timed(device, 2 * size, pass, options), brief);
    const auto rating = fr::gpu::rate_kernel(device, result, copy_rate);
    copy_rate = rating.copy_rate;  // measured only the first time
    std::cout << rating << '\n';
  };
  time("data in and out", true, true);
  time("data out only", false, true);
  time("no transfers", false, false);
}

int main(int argc, char** argv) try {
  const auto device = fr::gpu::device::current();
  const fr::bytes size = argc > 1 ? fr::parse_bytes(argv[1]) : 256_MiB;
  std::optional<fr::rate> copy_rate;
  compare<2>(device, size, copy_rate);
  compare<8>(device, size, copy_rate);
  compare<32>(device, size, copy_rate);
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
