fullrate_test(sysfs SOURCES pci.cpp ports.cpp host.cpp)
