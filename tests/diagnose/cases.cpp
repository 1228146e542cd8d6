#include "machines.hpp"

// Public reports of slow and healthy links, as facts and figures. The causes are model-labelled.
// Where a report leaves out a part's own figures, such as its link or cache, they are the data
// sheet's.

using path = fr::conditions;

namespace {

std::string first_cause(const fr::facts& machine, const std::vector<fr::measurement>& measured = {},
                        const fr::diagnose_options& options = {}) {
  const auto result = fr::diagnose(machine, measured, options);
  return result.findings.empty() ? "" : result.findings.front().id;
}

verdict verdict_of(const fr::facts& machine, const std::vector<fr::measurement>& measured) {
  return fr::diagnose(machine, measured).verdict();
}

}  // namespace

TEST_CASE("a Gen4 card on a Gen3 host is a note, and 90% of that link passes") {
  const auto result = fr::diagnose({{}, {gpu_on({{gen(3, 16), gen(4, 16), gen(3, 16)}})}},
                                   {figure{path_kind::host_to_gpu, 14.25_GB_per_s}});
  CHECK(findings_of(result) == "pcie-slot:note");
  CHECK(result.verdict() == verdict::pass);
}

TEST_CASE("an external GPU narrows above its own switch, and the tunnel's link is ignored") {
  auto gpu = gpu_on({full(gen(4, 16)), {gen(3, 4), gen(4, 16), gen(3, 4)}, full(gen(1, 1))});
  gpu.pci.links[2].is_virtual = true;
  CHECK(first_cause({{}, {gpu}}) == "pcie-upstream");
  CHECK(fr::expect(fr::facts{{}, {gpu}}, figure{path_kind::host_to_gpu, {}}.description)->ceiling ==
        fr::within(3.938_GB_per_s, 1e-3));
}

TEST_CASE("a 200G port behind Gen5 x4 is limited by its slot, and healthy") {
  const auto result = fr::diagnose({{}, {}, {roce_port(200_Gbit_per_s, 4_KiB, {full(gen(5, 4))})}},
                                   {figure{path_kind::rdma, 98_Gbit_per_s}});
  CHECK(findings_of(result) == "pcie-bottleneck:note");
  CHECK(result.verdict() == verdict::pass);
}

TEST_CASE("two HDR ports cannot both be fed by one Gen4 x16") {
  const auto link = full(gen(4, 16));
  CHECK(first_cause({{},
                     {},
                     {ib_port(fr::ib_speed::hdr, 4, {link}),
                      ib_port(fr::ib_speed::hdr, 4, {link}, "mlx5_0:2")}}) == "pcie-bottleneck");
}

TEST_CASE("a virtual machine's link fields are dropped, and not blamed") {
  auto port = roce_port(200_Gbit_per_s, 4_KiB, {full(gen(5, 0)), full(gen(1, 1))});
  CHECK(findings_of(fr::diagnose({{}, {}, {port}}, {figure{path_kind::rdma, 5.27_GB_per_s}})) ==
        "implausible-facts:note implausible-facts:note");
  port.pci.links[1].is_virtual = true;
  CHECK(first_cause({{}, {}, {port}}, {figure{path_kind::rdma, 5.27_GB_per_s}}) == "unexplained");
}

TEST_CASE("copies from the wrong socket are put down to NUMA, over PCIe or not") {
  const auto from = [](path_kind kind, int node, fr::rate speed) {
    return figure{kind, speed, 32_MiB}.with(&path::numa_node, node);
  };
  const auto p100 = fr::diagnose({{}, {gpu_on({full(gen(3, 16))})}},
                                 {from(path_kind::host_to_gpu, 1, 3783.4_MB_per_s),
                                  from(path_kind::gpu_to_host, 1, 2539.2_MB_per_s),
                                  from(path_kind::host_to_gpu, 0, 12150.7_MB_per_s),
                                  from(path_kind::gpu_to_host, 0, 12890.6_MB_per_s)});
  REQUIRE(findings_of(p100) == "numa-remote:warn");
  CHECK(p100.findings[0].certainty == fr::certainty::confirmed);
  CHECK(p100.findings[0].owner == fr::responsibility::job);

  auto gb200 = gpu_on({full(gen(4, 1))});
  gb200.coherent_host_link = true;
  CHECK(first_cause({{}, {gb200}}, {from(path_kind::gpu_to_host, 1, 115_GB_per_s),
                                    from(path_kind::gpu_to_host, 0, 330_GB_per_s)}) ==
        "numa-remote");
}

TEST_CASE("a slow upload from pageable memory is put down to that") {
  CHECK(first_cause({}, {figure{path_kind::host_to_gpu, 0.7_GiB_per_s, 24_MiB}.with(
                             &path::host_memory, fr::host_memory_kind::pageable),
                         figure{path_kind::host_to_gpu, 11.4_GiB_per_s, 24_MiB}}) ==
        "pageable-memory");
}

TEST_CASE("a sweep shows the effect of message size with no port rate known") {
  CHECK(findings_of(fr::diagnose({}, {figure{path_kind::rdma, 7.88_MiB_per_s, 8_B},
                                      figure{path_kind::rdma, 1812.13_MiB_per_s, 4_KiB},
                                      figure{path_kind::rdma, 11287.8_MiB_per_s, 64_KiB},
                                      figure{path_kind::rdma, 11659.31_MiB_per_s, 256_KiB}})) ==
        "small-transfer:note");
}

TEST_CASE("seven memory channels of eight explain a slow triad") {
  fr::facts machine;
  machine.host.dram_speed = 3200_MT_per_s;
  machine.host.dram_channels = 7;
  machine.host.dram_channels_total = 8;
  CHECK(findings_of(fr::diagnose(machine, {figure{path_kind::host_memory, 69.8_GB_per_s}})) ==
        "memory-channels:warn");
}

TEST_CASE("a copy above the memory's peak ran in the cache") {
  const auto result = fr::diagnose({{}, {gpu_with(10501_MHz, 384)}},
                                   {figure{path_kind::gpu_memory, 2452_GB_per_s, 16_MiB},
                                    figure{path_kind::gpu_memory, 895_GB_per_s, 64_MiB}});
  CHECK(findings_of(result) == "cache-resident:note");
  CHECK(result.measurements[0].outcome == verdict::unknown);
  CHECK(result.measurements[1].outcome == verdict::pass);
}

TEST_CASE("the driver's memcpy at two thirds of an H200's peak is not the hardware's fault") {
  CHECK(verdict_of({{}, {gpu_with(3201_MHz, 6144)}},
                   {figure{path_kind::gpu_memory, 3292.4_GB_per_s}.with(
                       &path::moved_by, fr::mover::copy_engine)}) == verdict::pass);
}

TEST_CASE("a copy counted once is held against half the peak") {
  auto gpu = gpu_on();
  gpu.memory_peak = 4.8_TB_per_s;
  figure once{path_kind::gpu_memory, 1116.3_GB_per_s};
  once.description.counting = fr::byte_counting::payload;
  const auto result = fr::diagnose({{}, {gpu}}, {once});
  CHECK(*result.measurements[0].share() == fr::within(0.47, 0.02));
  CHECK(findings_of(result) == "unexplained:warn");
}

TEST_CASE("a MIG instance is held against its own part of the bus") {
  auto gpu = gpu_with(1593_MHz, 640);
  gpu.mig = true;
  CHECK(first_cause({{}, {gpu}}) == "gpu-mig");
  CHECK(fr::expect(fr::facts{{}, {gpu}}, figure{path_kind::gpu_memory, {}}.description)->ceiling ==
        fr::within(2039_GB_per_s / 8, 1e-3));
}

TEST_CASE("an EDR link trained at FDR is named, though its rate is right for FDR") {
  auto port = ib_port(fr::ib_speed::fdr, 4);
  port.max_speed = fr::ib_speed::edr;
  const auto result = fr::diagnose({{}, {}, {port}}, {figure{path_kind::rdma, 52_Gbit_per_s}});
  REQUIRE(findings_of(result) == "ib-speed:warn");
  CHECK(result.findings[0].rate_after_fix->contains(97.4_Gbit_per_s));
}

TEST_CASE("a default Ethernet MTU is noted") {
  CHECK(first_cause({{}, {}, {roce_port(200_Gbit_per_s, 1_KiB)}}) == "small-mtu");
}

TEST_CASE("a memlock limit of 8 MiB is named, and warns once a registration has failed") {
  fr::report subject{{{}, {}, {ib_port(fr::ib_speed::hdr, 4)}}};
  subject.facts.host.memlock_limit = 8_MiB;
  CHECK(findings_of(fr::diagnose(subject)) == "memlock:note");
  subject.skipped.push_back({"mlx5_0:1/write", "cannot register", "", fr::error_kind::memory_lock});
  CHECK(findings_of(fr::diagnose(subject)) == "memlock:warn");
}

TEST_CASE("slow traffic from GPU memory is put down to what lies between the devices") {
  fr::facts machine{{}, {gpu_on({full(gen(4, 16))})}, {ib_port(fr::ib_speed::hdr, 4)}};
  const std::vector<fr::measurement> measured{
      figure{path_kind::rdma, 9.84_GB_per_s}.with(&path::gpu, "gpu0"),
      figure{path_kind::rdma, 180_Gbit_per_s}};
  SUBCASE("ACS") {
    machine.gpus[0].pci.links[0].acs_redirect = true;
    CHECK(first_cause(machine, measured) == "acs");
    machine.host.virtual_machine = true;
    CHECK(fr::diagnose(machine, measured).findings[0].remedy == containing{"needs ACS"});
  }
  SUBCASE("no GPUDirect") {
    machine.gpus[0].gpudirect = false;
    CHECK(first_cause(machine, measured) == "gpudirect-off");
  }
  SUBCASE("the link between the sockets") {
    machine.gpus[0].pci.numa_node = 0;
    machine.ports[0].pci.numa_node = 1;
    CHECK(first_cause(machine, measured) == "numa-remote");
  }
}

TEST_CASE("healthy: an RTX 4060 on Gen4 x8, by any API") {
  for (const double gigabytes : {13.27, 13.16, 9.34, 12.85}) {
    CHECK(verdict_of({{}, {gpu_on({full(gen(4, 8))})}},
                     {figure{path_kind::host_to_gpu, 1_GB_per_s * gigabytes}}) == verdict::pass);
  }
}

TEST_CASE("healthy: an MI210 that is as fast from either socket") {
  auto gpu = gpu_on({full(gen(4, 16))});
  gpu.pci.numa_node = 0;
  const auto result = fr::diagnose(
      {{}, {gpu}}, {figure{path_kind::host_to_gpu, 28_GB_per_s}.with(&path::numa_node, 0),
                    figure{path_kind::host_to_gpu, 28_GB_per_s}.with(&path::numa_node, 1),
                    figure{path_kind::host_to_gpu, 45_GB_per_s}.with(&path::direction,
                                                                     fr::duplex::both_summed)});
  CHECK(result.findings.empty());
  CHECK(result.measurements[2].outcome == verdict::pass);
}

TEST_CASE("healthy: A6000 peers over PCIe, near and far") {
  const auto link = full(gen(4, 16));
  CHECK(verdict_of({{}, {gpu_on({link}), gpu_on({link}, "gpu1"), gpu_on({link}, "gpu3")}},
                   {figure{path_kind::gpu_to_gpu, 26.34_GB_per_s}.with(&path::peer, "gpu1"),
                    figure{path_kind::gpu_to_gpu, 21.8_GB_per_s}.with(&path::peer, "gpu3")}) ==
        verdict::pass);
}

TEST_CASE("healthy: an RTX 3090 at its power cap, and an RTX 2060") {
  auto gpu = gpu_with(9751_MHz, 384);
  gpu.memory_clock = 9501_MHz;
  gpu.sm_clock = 1500_MHz;
  gpu.max_sm_clock = 1695_MHz;
  gpu.throttle_reasons = {fr::throttle_reason::power_cap};
  CHECK(
      fr::diagnose({{}, {gpu}}, {figure{path_kind::gpu_memory, 854.2_GB_per_s}}).findings.empty());
  CHECK(verdict_of({{}, {gpu_with(7001_MHz, 192)}},
                   {figure{path_kind::gpu_memory, 311901_MB_per_s}.with(
                       &path::moved_by, fr::mover::kernel)}) == verdict::pass);
}

TEST_CASE("healthy: 25GbE, though it calls itself 1X EDR") {
  CHECK(verdict_of({{}, {}, {roce_port(25_Gbit_per_s, 1_KiB)}},
                   {figure{path_kind::rdma, 0.92_Gbit_per_s, 64_B},
                    figure{path_kind::rdma, 13.21_Gbit_per_s, 1_KiB},
                    figure{path_kind::rdma, 23.15_Gbit_per_s, 8_MiB}}) == verdict::pass);
}

TEST_CASE("healthy: one EDR adapter at 12.2 GB/s") {
  CHECK(verdict_of({{}, {}, {ib_port(fr::ib_speed::edr, 4)}},
                   {figure{path_kind::rdma, 12.2_GB_per_s}}) == verdict::pass);
}

TEST_CASE("healthy: a Xeon with four channels populated, by the socket and whole") {
  fr::facts machine;
  machine.host.dram_speed = 4400_MT_per_s;
  machine.host.dram_channels = 4;
  machine.host.dram_channels_total = 16;
  machine.host.cores = 24;
  machine.host.numa_nodes = 2;
  const auto result = fr::diagnose(
      machine, {figure{path_kind::host_memory, 62.84_GB_per_s}
                    .with(&path::threads, 12)
                    .with(&path::numa_node, 0),
                figure{path_kind::host_memory, 110.78_GB_per_s}.with(&path::threads, 24)});
  CHECK(result.verdict() == verdict::pass);
  CHECK(*result.measurements[0].share() == fr::within(0.89, 0.01));
  CHECK(*result.measurements[1].share() == fr::within(0.79, 0.01));
}
