#include <iostream>

#include <fullrate/fullrate.hpp>

namespace fr = fullrate;
using namespace fr::literals;

static_assert(data_rate(fr::infiniband_link{fr::ib_speed::qdr, 4}) == 32_Gbit_per_s);

int main() try {
  fr::measure_options brief;
  brief.budget = 20ms;
  const fr::measurement result = fr::measure(fr::host::memcpy_kernel{1_MiB}, brief);
  std::cout << result << '\n';
  return result.verification == fr::verification::passed ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
