// How fast does each GPU write to each other one? Needs no nvcc.
#include <fullrate/gpu.hpp>
#include <iomanip>
#include <iostream>

namespace fr = fullrate;
using namespace fr::literals;

int main() try {
  const auto gpus = fr::gpu::devices();
  fr::measure_options brief;
  brief.budget = 100ms;
  const auto rows = fr::gpu::peer_matrix<fr::gpu::peer_write>(gpus, 128_MiB, {}, brief);

  std::cout << "from \\ to";
  for (const auto& gpu : gpus) std::cout << std::setw(13) << gpu.id();
  for (std::size_t from = 0; from < gpus.size(); ++from) {
    std::cout << '\n' << std::setw(9) << gpus[from].id();
    for (const auto& cell : rows[from]) {
      const bool corrupted = cell && cell->verification == fr::verification::failed;
      std::cout << std::setw(13)
                << (corrupted ? "CORRUPTED"
                    : cell    ? to_string(cell->median)
                              : "-");
    }
  }
  std::cout << '\n';
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 2;
}
