// rdma/{write,read,send}/...: in loopback, or against the `fullrate rdma --serve` whose address is
// in FULLRATE_RDMA_PEER. FULLRATE_RDMA_PORT names the port, and FULLRATE_TOKEN holds the token.
#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

#include <fullrate/benchmark.hpp>
#include <fullrate/rdma.hpp>

#include "registry.hpp"

namespace {

namespace fr = fullrate;
namespace rdma = fr::rdma;

std::string from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

/// Made when the first benchmark runs, and kept, since a server leaves with its client.
class lazy_connection {
 public:
  explicit lazy_connection(std::string peer) : peer_{std::move(peer)} {}

  const rdma::connection& get() {
    if (failure_) throw fr::error{*failure_};
    try {
      rdma::connection_options options{from_environment("FULLRATE_RDMA_PORT")};
      options.token = from_environment("FULLRATE_TOKEN");
      if (!link_) link_ = peer_.empty() ? rdma::loopback(options) : rdma::connect(peer_, options);
      return *link_;
    } catch (const fr::error& problem) {
      failure_ = problem;
      throw;
    }
  }

 private:
  std::string peer_;
  std::optional<rdma::connection> link_;
  std::optional<fr::error> failure_;
};

void define(fr::facts& machine) {
  const auto active = [](const fr::port_facts& port) {
    return port.state == fr::port_state::active;
  };
  if (std::none_of(machine.ports.begin(), machine.ports.end(), active)) return;

  const std::string peer = from_environment("FULLRATE_RDMA_PEER");
  const auto link = std::make_shared<lazy_connection>(peer);
  fr::benchmark_options timing;
  timing.batch_time = fr::seconds{0.02};  // a queue takes time to fill and drain
  for (const auto what : {rdma::operation::write, rdma::operation::read, rdma::operation::send}) {
    const auto add = [&](const char* kind, bool latency, bool both_ways) {
      const auto make = [=](fr::bytes size) {
        return rdma::any_loop{link->get(), what, {size, latency, both_ways}};
      };
      const std::string name = "rdma/" + fr::to_string(what) + kind;
      return fr::register_benchmark(peer.empty() ? name + "/loopback" : name, make, timing)
          ->ArgName("bytes");
    };
    add("", false, false)->RangeMultiplier(4)->Range(64, 1 << 20);
    add("/both_ways", false, true)->Arg(64 << 10);
    add("/round_trip", true, false)->Arg(8);
  }
}

const bench::part rdma_loops{define};

}  // namespace
