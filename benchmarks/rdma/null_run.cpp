// Usage: rdma-null-run SIZE CHAIN SIGNAL_EVERY REQUESTS
// Runs the posting loop against a provider that does nothing, for `instructions` to count.
// A chain or an interval of 0 is the default.
#include <iostream>
#include <string>

#include <rdma/null_provider.hpp>

int main(int argc, char** argv) try {
  namespace rdma = fullrate::rdma;
  if (argc != 5) throw std::invalid_argument{"usage: SIZE CHAIN SIGNAL_EVERY REQUESTS"};
  rdma::loop_options options{fullrate::bytes{std::stoul(argv[1])}};
  if (const int chain = std::stoi(argv[2])) options.chain = chain;
  if (const int interval = std::stoi(argv[3])) options.signal_every = interval;
  const auto loop = rdma::detail::settle(rdma::operation::write, options);
  const auto batch = static_cast<std::uint64_t>(loop.signal_every);
  null_loop{loop}.run(std::stoull(argv[4]) / batch * batch);
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 2;
}
