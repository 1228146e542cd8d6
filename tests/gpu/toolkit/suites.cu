// Compiled, and not run: the suites, and the meeting with RDMA, as an application would use them.
#include <fullrate/check.hpp>
#include <fullrate/gpu.cuh>

#if __has_include(<infiniband/verbs.h>)
#include <fullrate/gpudirect.hpp>
#endif

fullrate::report check_gpus() {
  return fullrate::check({fullrate::gpu::suite{}, fullrate::gpu::kernel_suite{}});
}
