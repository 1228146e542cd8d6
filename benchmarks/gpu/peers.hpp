// What the library's kernels are compared with. Each queues one pass over arrays of doubles.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

struct arrays {
  double* a;  // written
  const double* b;
  const double* c;
  std::size_t count;
  void* scratch;
  std::size_t scratch_size;
};

struct peer {
  std::string name;
  std::string operation;  // "copy": a = b; "triad": a = b + 3c; "read": a[0] = the sum of b
  std::function<void(cudaStream_t)> pass;
  bool has_result = true;
};

/// cub::DeviceTransform, where the toolkit has it, and cub::DeviceReduce.
std::vector<peer> cub_peers(const arrays& on);
