#include <random>

#include "machines.hpp"

namespace {

/// Random machines, from a seed.
struct generator {
  std::mt19937 engine;

  int below(unsigned count) { return static_cast<int>(engine() % count); }
  fr::pcie_state state() { return gen(1 + below(6), 1 << below(5)); }

  std::vector<fr::pcie_link_facts> links() {
    std::vector<fr::pcie_link_facts> route(static_cast<std::size_t>(1 + below(3)));
    for (fr::pcie_link_facts& link : route) link = {state(), state(), state()};
    return route;
  }

  fr::facts machine() {
    auto gpu = gpu_with(2000_MHz, 384);
    gpu.pci.links = links();
    gpu.memory_clock = fr::frequency::from_megahertz(500 + below(1500));
    gpu.sm_clock = fr::frequency::from_megahertz(300 + below(1500));
    gpu.max_sm_clock = 1800_MHz;
    gpu.pci.numa_node = below(2);
    gpu.ecc = below(2) == 0;
    if (below(4) == 0) gpu.throttle_reasons = {fr::throttle_reason::hardware_thermal};
    auto port = ib_port(static_cast<fr::ib_speed>(below(8)), 1 << below(3), links());
    port.mtu = 256_B * (1 << below(5));
    return {{}, {gpu}, {port}};
  }

  std::vector<fr::measurement> figures() {
    return {figure{path_kind::host_to_gpu, 0.1_GB_per_s * (1 + below(300))}.with(
                &fr::conditions::numa_node, 0),
            figure{path_kind::gpu_memory, 1_GB_per_s * (1 + below(190))},
            figure{path_kind::rdma, 1_Gbit_per_s * (1 + below(200))}};
  }
};

}  // namespace

TEST_CASE("a better link never lowers an expectation") {
  for (unsigned seed = 0; seed < 500; ++seed) {
    CAPTURE(seed);
    generator random{std::mt19937{seed}};
    const fr::facts before = random.machine();
    fr::facts after = before;
    for (fr::pci_facts* device : {&after.gpus[0].pci, &after.ports[0].pci}) {
      fr::pcie_state& state = device->links[random.engine() % device->links.size()].current;
      state = gen(static_cast<int>(*state.generation) + random.below(2),
                  *state.width << random.below(2));
    }
    after.ports[0].speed =
        static_cast<fr::ib_speed>(static_cast<int>(*before.ports[0].speed) + random.below(2));
    after.ports[0].width = *before.ports[0].width << random.below(2);
    after.ports[0].mtu = 4_KiB;
    for (const fr::measurement& one : random.figures()) {
      const fr::expectation low = *fr::expect(before, one.description);
      const fr::expectation high = *fr::expect(after, one.description);
      REQUIRE((high.ceiling >= low.ceiling && high.band.low >= low.band.low &&
               high.band.high >= low.band.high && high.fail_below >= low.fail_below));
    }
  }
}

TEST_CASE("an unknown fact is never the evidence for a confirmed finding") {
  using forget = void (*)(fr::facts&);
  // Each fact, and the findings that cannot be confirmed without it.
  const std::vector<std::pair<forget, std::vector<std::string>>> evidence{
      {[](fr::facts& on) {
         for (fr::pci_facts* device : {&on.gpus[0].pci, &on.ports[0].pci}) {
           for (auto& link : device->links) link.port_max = {};
         }
       },
       {"pcie-width", "pcie-speed", "pcie-slot"}},
      {[](fr::facts& on) {
         for (fr::pci_facts* device : {&on.gpus[0].pci, &on.ports[0].pci}) {
           for (auto& link : device->links) link.current.width.reset();
         }
       },
       {"pcie-width", "pcie-speed", "pcie-slot", "pcie-upstream", "pcie-bottleneck"}},
      {[](fr::facts& on) { on.gpus[0].under_load.reset(); }, {"gpu-clocks", "idle-state"}},
      {[](fr::facts& on) { on.gpus[0].max_memory_clock.reset(); }, {"gpu-clocks"}},
      {[](fr::facts& on) { on.gpus[0].throttle_reasons.reset(); }, {"gpu-throttle"}},
      {[](fr::facts& on) { on.gpus[0].ecc.reset(); }, {"gpu-ecc"}},
      {[](fr::facts& on) { on.gpus[0].pci.numa_node.reset(); }, {"numa-remote"}},
      {[](fr::facts& on) { on.ports[0].mtu.reset(); }, {"small-mtu"}},
      {[](fr::facts& on) { on.ports[0].state.reset(); }, {"port-down", "no-subnet-manager"}},
      {[](fr::facts& on) { on.ports[0].layer.reset(); },
       {"ib-width", "ib-speed", "pcie-bottleneck"}}};
  int confirmed = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    CAPTURE(seed);
    generator random{std::mt19937{seed}};
    fr::facts machine = random.machine();
    std::vector<std::string> barred;
    for (const auto& [erase, ids] : evidence) {
      if (random.below(3) != 0) continue;
      erase(machine);
      barred.insert(barred.end(), ids.begin(), ids.end());
    }
    for (const fr::finding& found : fr::diagnose(machine, random.figures()).findings) {
      if (found.certainty != fr::certainty::confirmed) continue;
      ++confirmed;
      CAPTURE(found);
      REQUIRE_FALSE(fr::detail::has(barred, found.id));
    }
  }
  CHECK(confirmed > 100);
  for (const fr::finding& found : fr::diagnose(fr::facts{{}, {{"gpu0"}}, {{"mlx5_0:1"}}}).findings)
    FAIL(found);
}
