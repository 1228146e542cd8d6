fullrate_test(core SOURCES units.cpp measure.cpp system.cpp SANITIZE)
