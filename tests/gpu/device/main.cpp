#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <fullrate/gpu/detail/nvml_api.hpp>
#include <fullrate/gpu/device.hpp>
#include <iostream>

// Exits with CTest's "skipped" where there is no GPU.
int main(int count, char** arguments) try {
  const std::string name = fullrate::gpu::device::current().name();
  std::cout << "testing on " << name << '\n';
  const fullrate::gpu::detail::nvml::session held;  // or every workload would start NVML anew
  return doctest::Context{count, arguments}.run();
} catch (const fullrate::error& failure) {
  std::cout << failure.what() << '\n';
  return failure.kind() == fullrate::error_kind::unavailable ? 77 : 1;
}
