# It simulates the job, and so needs no MPI. It is built only on request.
fullrate_program(mpi-scale SOURCES scale.cpp)
target_include_directories(mpi-scale PRIVATE "${PROJECT_SOURCE_DIR}/tests")
set_target_properties(mpi-scale PROPERTIES EXCLUDE_FROM_ALL ON)
