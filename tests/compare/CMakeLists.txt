fullrate_test(compare SOURCES differences.cpp)
