// How large must a message be to fill this path, and how long does a small one take?
//
//   node1$ fullrate rdma --serve node1
//   node2$ example-rdma-message-sizes node1      (with no address: in loopback)
#include <iostream>

#include <fullrate/rdma.hpp>

namespace fr = fullrate;
using namespace fr::literals;

int main(int argc, char** argv) try {
  const auto link = argc > 1 ? fr::rdma::connect(argv[1]) : fr::rdma::loopback();
  std::cout << link.local().id << " to " << link.peer().id << ", MTU " << link.mtu() << '\n';

  fr::measure_options timing;
  timing.budget = 250ms;
  fr::rdma::loop_options options;
  for (options.size = 64_B; options.size <= 1_MiB; options.size = options.size * 4) {
    std::cout << fr::measure(fr::rdma::write_loop{link, options}, timing) << '\n';
  }

  options.size = 8_B;
  options.latency = true;
  const fr::measurement ping = fr::measure(fr::rdma::send_loop{link, options}, timing);
  std::cout << ping << '\n';
  if (ping.latency->p99) std::cout << "99% within " << fr::to_string(*ping.latency->p99) << '\n';
} catch (const fr::error& problem) {
  std::cerr << problem.what() << '\n';
  return 2;
}
