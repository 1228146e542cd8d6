# The library's targets. Each optional one exists only if its dependency is found.
include(GNUInstallDirs)
list(APPEND CMAKE_MODULE_PATH "${CMAKE_CURRENT_LIST_DIR}")

function(fullrate_component name)
  add_library(fullrate_${name} INTERFACE)
  add_library(fullrate::${name} ALIAS fullrate_${name})
  set_target_properties(fullrate_${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(fullrate_${name} INTERFACE ${ARGN})
endfunction()

function(fullrate_optional_component name found missing)
  string(TOUPPER "FULLRATE_WITH_${name}" wanted)
  if(found)
    fullrate_component(${name} fullrate::core ${ARGN})
  elseif(DEFINED ${wanted} AND NOT ${wanted})
    message(STATUS "fullrate: ${name} is off: ${wanted} is OFF")
  else()
    message(STATUS "fullrate: ${name} is off: ${missing} was not found")
  endif()
endfunction()

find_package(Threads REQUIRED)
fullrate_component(core Threads::Threads)
target_compile_features(fullrate_core INTERFACE cxx_std_17)
target_include_directories(fullrate_core INTERFACE
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
  $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(FULLRATE_WITH_GPU)
  find_package(CUDAToolkit 12 QUIET)
endif()
# The static runtime opens the driver on first use, so programs start on machines without one.
fullrate_optional_component(gpu "${CUDAToolkit_FOUND}" "CUDA Toolkit 12 or later"
  CUDA::cudart_static ${CMAKE_DL_LIBS})

if(FULLRATE_WITH_RDMA)
  find_package(RdmaCore QUIET)
endif()
fullrate_optional_component(rdma "${RdmaCore_FOUND}" "rdma-core (libibverbs-dev, librdmacm-dev)"
  RdmaCore::ibverbs RdmaCore::rdmacm)

if(FULLRATE_WITH_MPI)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI 3 QUIET COMPONENTS CXX)
endif()
fullrate_optional_component(mpi "${MPI_CXX_FOUND}" "MPI 3 or later" MPI::MPI_CXX)

find_package(benchmark 1.7 QUIET)
fullrate_optional_component(benchmark "${benchmark_FOUND}" "Google Benchmark 1.7 or later"
  benchmark::benchmark)

find_package(nlohmann_json 3.9 QUIET)
fullrate_optional_component(json "${nlohmann_json_FOUND}" "nlohmann/json 3.9 or later"
  nlohmann_json::nlohmann_json)
