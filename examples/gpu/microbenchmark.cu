// A library kernel under Google Benchmark, and a kernel of your own measured in place.
#include <fullrate/benchmark.hpp>
#include <fullrate/gpu.cuh>
#include <iostream>

namespace fr = fullrate;

__global__ void stencil(float* y, const float* x, std::size_t count) {
  const std::size_t i = std::size_t{blockIdx.x} * blockDim.x + threadIdx.x;
  if (i > 0 && i + 1 < count) y[i] = 0.25F * x[i - 1] + 0.5F * x[i] + 0.25F * x[i + 1];
}

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  const fr::gpu::device device{0};
  fr::register_benchmark("copy16", [=](fr::bytes n) {
    return fr::gpu::copy_kernel<16>{device, n};
  })->Range(1 << 20, 1 << 30);
  benchmark::RunSpecifiedBenchmarks();

  const fr::bytes n = fr::gpu::memory_working_set(device) / 2;
  const std::size_t count = n.count() / sizeof(float);
  float* x = nullptr;
  float* y = nullptr;
  if (cudaMalloc(&x, n.count()) != cudaSuccess || cudaMalloc(&y, n.count()) != cudaSuccess) {
    throw std::runtime_error{"cannot allocate the stencil's arrays"};
  }
  cudaMemsetAsync(x, 0x3d, n.count());

  fr::gpu::timed_options options;
  options.name = "stencil";
  options.flops = 5.0 * static_cast<double>(count);
  const auto blocks = static_cast<unsigned>((count + 255) / 256);
  const auto m = fr::measure(fr::gpu::timed(
      device, 2 * n, [&](cudaStream_t s) { stencil<<<blocks, 256, 0, s>>>(y, x, count); },
      options));
  std::cout << fr::gpu::rate_kernel(device, m) << '\n';

  cudaFree(x);
  cudaFree(y);
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
