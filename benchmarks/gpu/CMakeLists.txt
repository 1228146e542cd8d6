# The comparison with peers is built by run-on-gpu, and for the simulator by the tests.
if(NOT FULLRATE_HAS_NVCC OR NOT TARGET fullrate-bench)
  return()
endif()

target_sources(fullrate-bench PRIVATE primitives.cu)
target_link_libraries(fullrate-bench PRIVATE fullrate::gpu)
if(TARGET fullrate::rdma)
  target_sources(fullrate-bench PRIVATE gpudirect.cpp)
  target_link_libraries(fullrate-bench PRIVATE fullrate::rdma)
endif()
