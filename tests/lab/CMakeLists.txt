if(NOT TARGET fullrate::rdma OR NOT TARGET fullrate OR NOT TARGET fullrate-bench)
  return()
endif()

add_test(NAME lab-rdma COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/lab" --timeout 900
  "${CMAKE_CURRENT_SOURCE_DIR}/scenarios" "${PROJECT_BINARY_DIR}")
set_tests_properties(lab-rdma PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON TIMEOUT 1200 LABELS lab)
