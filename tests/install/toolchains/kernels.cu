// Linked with everything.cpp, which a host compiler builds from many of the same headers.
#include <fullrate/fullrate.hpp>
#include <fullrate/gpu.cuh>

fullrate::suite kernels() { return fullrate::gpu::kernel_suite{}; }
