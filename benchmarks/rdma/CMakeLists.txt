if(NOT TARGET fullrate::rdma)
  return()
endif()

fullrate_program(rdma-null-run SOURCES null_run.cpp LINK fullrate::rdma)
target_compile_options(rdma-null-run PRIVATE -O3)
target_include_directories(rdma-null-run PRIVATE "${PROJECT_SOURCE_DIR}/tests")

if(TARGET fullrate-bench)
  target_sources(fullrate-bench PRIVATE loops.cpp)
  target_link_libraries(fullrate-bench PRIVATE fullrate::rdma)
endif()
