// RDMA over GPU memory in fullrate-bench: each active port in loopback, with each GPU.
#include <fullrate/benchmark.hpp>
#include <fullrate/gpudirect.hpp>

#include "registry.hpp"

namespace {

namespace fr = fullrate;

void add(const fr::gpu::device& card, const std::string& port, fr::rdma::operation operation) {
  const auto make = [=](fr::bytes size) {
    fr::rdma::loop_options options{size};
    options.allocate = fr::gpudirect::memory_of(card, {{}, port});
    return fr::rdma::any_loop{fr::rdma::loopback({port}), operation, options};
  };
  const std::string name = "gpudirect/" + card.id() + "/" + port + "/" + fr::to_string(operation);
  fr::register_benchmark(name, make)->ArgName("bytes")->Arg(64 << 10);
}

void define(fr::facts& machine) {
  for (const fr::port_facts& port : machine.ports) {
    if (port.state != fr::port_state::active) continue;
    for (const fr::gpu::device& card : fr::gpu::devices()) {
      add(card, port.id, fr::rdma::operation::write);
      add(card, port.id, fr::rdma::operation::read);
    }
  }
}

const bench::part part{define};

}  // namespace
