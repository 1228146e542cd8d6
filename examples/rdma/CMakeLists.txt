if(TARGET fullrate::rdma)
  fullrate_program(example-rdma-message-sizes SOURCES message_sizes.cpp LINK fullrate::rdma)
endif()
