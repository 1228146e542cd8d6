if(NOT TARGET fullrate::rdma)
  return()
endif()

fullrate_test(rdma-device MANUAL LINK fullrate::rdma SOURCES loops.cpp serving.cpp)

# On this machine's own adapter, if it has one. tests/lab runs the same program between two guests.
add_test(NAME rdma-device COMMAND sh -c
  "grep -qs ACTIVE /sys/class/infiniband/*/ports/*/state || exit 77; exec \"$0\""
  $<TARGET_FILE:test-rdma-device>)
set_tests_properties(rdma-device PROPERTIES SKIP_RETURN_CODE 77 RUN_SERIAL ON)
