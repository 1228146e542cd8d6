if(NOT TARGET fullrate::mpi OR NOT TARGET fullrate_cli_suites)
  return()
endif()

fullrate_program(fullrate-mpi SOURCES main.cpp devices.cpp launch.cpp
  LINK fullrate_cli_suites fullrate::mpi)
foreach(part gpu rdma)
  if(TARGET fullrate::${part})
    string(TOUPPER "FULLRATE_CLI_${part}" definition)
    target_compile_definitions(fullrate-mpi PRIVATE ${definition})
    target_link_libraries(fullrate-mpi PRIVATE fullrate::${part})
  endif()
endforeach()
# The headers are slow to compile, and the three files share them.
set_target_properties(fullrate-mpi PROPERTIES UNITY_BUILD ON)
# Nothing here is a hot loop: the kernels are in fullrate_cli_suites. GCC 12 wrongly takes the
# contents of an empty std::optional for uninitialised.
target_compile_options(fullrate-mpi PRIVATE -O1 $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
