fullrate_program(measure-overhead SOURCES measure_overhead.cpp)
