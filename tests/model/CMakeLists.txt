fullrate_test(model SOURCES links.cpp routes.cpp)
