// Calls into each dependency, which links only if its component brought it along.
#include <benchmark/benchmark.h>
#include <cuda_runtime_api.h>
#include <mpi.h>
#include <rdma/rdma_cma.h>

#include <iostream>
#include <nlohmann/json_fwd.hpp>

#include <fullrate/core/version.hpp>

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv);
  int major = 0;
  int minor = 0;
  MPI_Get_version(&major, &minor);
  std::cout << "fullrate " << fullrate::library_version << ", MPI " << major << ", "
            << cudaGetErrorName(cudaSuccess) << ", " << ibv_wc_status_str(IBV_WC_SUCCESS) << ", "
            << rdma_event_str(RDMA_CM_EVENT_ESTABLISHED) << '\n';
  return major >= 3 ? 0 : 1;
}
