if(TARGET fullrate::benchmark)
  fullrate_test(benchmark SOURCES adapter.cpp LINK fullrate::benchmark)
endif()
