#pragma once

#include <vector>

#include <fullrate/core/units.hpp>

namespace fullrate::gpu {

/// Which GPUs and paths a suite checks.
struct suite_options {
  /// CUDA's numbers. By default only the calling thread's current GPU.
  std::vector<int> devices{};
  /// Every GPU that CUDA shows.
  bool all_devices = false;
  /// With several GPUs: each writes to the next.
  bool peers = true;
  /// With several GPUs: all copy from the host at once. Only a baseline can judge that.
  bool all_at_once = true;
  /// After this long a GPU counts as hung, and is not used again.
  seconds timeout{5};
};

}  // namespace fullrate::gpu
