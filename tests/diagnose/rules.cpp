#include "machines.hpp"

namespace {

std::string on_link(const fr::pcie_link_facts& link, std::optional<bool> under_load = true) {
  auto gpu = gpu_on({link});
  gpu.under_load = under_load;
  return findings_of(fr::diagnose({{}, {gpu}}));
}

}  // namespace

TEST_CASE("a GPU's link is rated by what it loses, and by who limits it") {
  CHECK(on_link({gen(4, 8), gen(4, 16), gen(4, 16)}) == "pcie-width:fail");
  CHECK(on_link({gen(3, 16), gen(4, 16), gen(4, 16)}) == "pcie-speed:fail");
  CHECK(on_link({gen(4, 8), gen(4, 16), gen(4, 8)}) == "pcie-slot:warn");
  CHECK(on_link({gen(4, 4), gen(4, 16), gen(4, 4)}) == "pcie-slot:fail");
  CHECK(on_link({gen(3, 16), gen(4, 16)}) == "pcie-speed:note");
}

TEST_CASE("an idle link is only a note") {
  CHECK(on_link({gen(1, 16), gen(4, 16), gen(4, 16)}, std::nullopt) == "idle-state:note");
  CHECK(on_link({gen(1, 8), gen(4, 16), gen(4, 16)}, std::nullopt) == "idle-state:note");
  CHECK(on_link({gen(4, 8), gen(4, 16), gen(4, 16)}, false) == "idle-state:note");
  CHECK(on_link({gen(4, 8), gen(4, 16), gen(4, 16)}, std::nullopt) == "pcie-width:fail");
}

TEST_CASE("an idle link's width is suspected when the rate fits it") {
  auto gpu = gpu_on({{gen(1, 4), gen(4, 16), gen(4, 16)}});
  gpu.under_load = false;
  CHECK(findings_of(fr::diagnose({{}, {gpu}}, {figure{path_kind::host_to_gpu, 6.5_GB_per_s}})) ==
        "pcie-width:fail idle-state:note");
}

TEST_CASE("a narrow link that is not the bottleneck is a note") {
  const fr::pcie_link_facts half{gen(4, 8), gen(4, 16), gen(4, 16)};
  CHECK(findings_of(fr::diagnose({{}, {}, {ib_port(fr::ib_speed::edr, 4, {half})}})) ==
        "pcie-width:note");
  CHECK(findings_of(fr::diagnose({{}, {}, {ib_port(fr::ib_speed::hdr, 4, {half})}})) ==
        "pcie-width:fail");
}

TEST_CASE("causes stack: a narrow link, and a rate too low even for it") {
  CHECK(findings_of(fr::diagnose({{}, {gpu_on({{gen(4, 8), gen(4, 16), gen(4, 16)}})}},
                                 {figure{path_kind::host_to_gpu, 3_GB_per_s}})) ==
        "pcie-width:fail unexplained:fail");
}

TEST_CASE("ports: split and unused ones stay quiet, and one with no subnet manager fails") {
  auto port = ib_port(fr::ib_speed::hdr, 2);
  port.max_width = 4;
  port.errors["symbol_error"] = 5000;
  CHECK(fr::diagnose({{}, {}, {port}}).findings.empty());
  port.state = fr::port_state::down;
  CHECK(findings_of(fr::diagnose({{}, {}, {port}})) == "port-down:note");
  fr::diagnose_options options;
  options.required = {"mlx5_0"};
  CHECK(findings_of(fr::diagnose({{}, {}, {port}}, {}, options)) == "port-down:fail");
  port.state = fr::port_state::initializing;
  CHECK(findings_of(fr::diagnose({{}, {}, {port}})) == "no-subnet-manager:fail");
}

TEST_CASE("errors count only while they rise, and fail only with a low rate") {
  auto port = ib_port(fr::ib_speed::edr, 4, {full(gen(3, 16))});
  const auto at = [&](fr::rate speed) {
    return findings_of(fr::diagnose({{}, {}, {port}}, {figure{path_kind::rdma, speed}}));
  };
  port.new_errors["symbol_error"] = 1;
  CHECK(at(97_Gbit_per_s) == "link-errors:note");
  port.new_errors["symbol_error"] = 900;
  CHECK(at(97_Gbit_per_s) == "link-errors:warn");
  CHECK(at(30_Gbit_per_s) == "link-errors:fail");
  port.new_errors.clear();
  port.pci.links[0].new_errors["correctable"] = 900;
  CHECK(at(30_Gbit_per_s) == "pcie-errors:fail");
}

TEST_CASE("the slower end of a wire sets the expectation, and loopback may beat the wire") {
  const fr::facts machine{
      {}, {}, {ib_port(fr::ib_speed::hdr, 4), ib_port(fr::ib_speed::edr, 4, {}, "far/mlx5_0:1")}};
  CHECK(fr::diagnose(machine, {figure{path_kind::rdma, 97_Gbit_per_s}.with(&fr::conditions::peer,
                                                                           "far/mlx5_0:1")})
            .findings.empty());
  CHECK(findings_of(fr::diagnose(machine, {figure{path_kind::rdma, 230_Gbit_per_s}.with(
                                              &fr::conditions::loopback, true)})) ==
        "loopback:note");
}

TEST_CASE("a slow GPU memory is put down to the state that it was in") {
  auto gpu = gpu_with(2619_MHz, 5120);
  figure slow{path_kind::gpu_memory, 1000_GB_per_s};
  const auto causes = [&] { return findings_of(fr::diagnose({{}, {gpu}}, {slow})); };
  CHECK(causes() == "unexplained:fail");
  SUBCASE("hot") {
    gpu.throttle_reasons = {fr::throttle_reason::hardware_thermal};
    CHECK(causes() == "gpu-throttle:fail");
  }
  SUBCASE("memory clock locked low") {
    gpu.memory_clock = 900_MHz;
    CHECK(causes() == "gpu-clocks:fail");
  }
  SUBCASE("shared") {
    gpu.other_processes = 1;
    CHECK(causes() == "gpu-busy:warn");
  }
  SUBCASE("bytewise") {
    slow.with(&fr::conditions::access_width, 1_B);
    CHECK(causes() == "narrow-access:note");
  }
  SUBCASE("the user's kernel") {
    slow.with(&fr::conditions::user_code, true);
    CHECK(causes().empty());
  }
  SUBCASE("a debug build") {
    slow.with(&fr::conditions::unoptimized, true);
    CHECK(causes() == "environment:note");
  }
  SUBCASE("measured once, and still rising") {
    slow.attempts = 1;
    slow.stability = fr::stability::rising;
    CHECK(causes() == "unexplained:warn noisy:note");
  }
}

TEST_CASE("corrupted data, uncorrected ECC errors and lost NVLinks are named") {
  auto gpu = gpu_on();
  gpu.new_ecc_errors = 2;
  gpu.nvlinks_active = 16;
  gpu.nvlinks_total = 18;
  figure corrupt{path_kind::gpu_memory, 3_TB_per_s};
  corrupt.verification = fr::verification::failed;
  CHECK(findings_of(fr::diagnose({{}, {gpu}}, {corrupt})) ==
        "data-corruption:fail gpu-ecc:fail nvlink:warn");
}

TEST_CASE("a pair of GPUs is held against the NVLinks that serve it") {
  auto gpu = gpu_on();
  gpu.nvlink_generation = 4;
  gpu.nvlinks_active = 18;
  gpu.nvlink_peers = {"gpu1", "gpu2", "gpu3"};
  const auto third =
      figure{path_kind::gpu_to_gpu, 125_GB_per_s}.with(&fr::conditions::peer, "gpu1");
  CHECK(fr::diagnose({{}, {gpu}}, {third}).verdict() == verdict::pass);
  gpu.nvlinks_to["gpu1"] = 18;
  CHECK(fr::diagnose({{}, {gpu}}, {third}).verdict() == verdict::fail);
}

TEST_CASE("one of four like GPUs far below the rest is unexplained, with no ceiling known") {
  std::vector<fr::measurement> measured;
  for (const int index : {0, 1, 2, 3}) {
    measured.push_back(figure{path_kind::host_to_gpu, index == 2 ? 12_GB_per_s : 25_GB_per_s}.on(
        "gpu" + std::to_string(index)));
  }
  const auto result = fr::diagnose({}, measured);
  REQUIRE(findings_of(result) == "unexplained:warn");
  CHECK(result.findings[0].subject == "gpu2");
}

TEST_CASE("a low rate alone cannot fail a shared node, a guest, or part of the cores") {
  fr::facts machine;
  machine.host.dram_peak = 200_GB_per_s;
  machine.host.cores = 32;
  figure slow{path_kind::host_memory, 20_GB_per_s};
  CHECK(fr::diagnose(machine, {slow}).verdict() == verdict::fail);
  fr::diagnose_options shared;
  shared.shared_node = true;
  CHECK(fr::diagnose(machine, {slow}, shared).verdict() == verdict::warn);
  CHECK(fr::diagnose(machine, {figure{slow}.with(&fr::conditions::threads, 2)}).verdict() ==
        verdict::unknown);
  machine.host.virtual_machine = true;
  CHECK(fr::diagnose(machine, {slow}).verdict() == verdict::warn);
}

TEST_CASE("a waiver matches by id and subject, and a user's rule can explain a shortfall") {
  const fr::pcie_link_facts half{gen(4, 8), gen(4, 16), gen(4, 8)};
  const fr::facts machine{{}, {gpu_on({half}), gpu_on({half}, "gpu1")}};
  fr::diagnose_options options;
  options.waivers = {{"pcie-slot", "gpu0"}};
  const auto one = fr::diagnose(machine, {}, options);
  CHECK(one.verdict() == verdict::warn);
  CHECK(one.find("pcie-slot", "gpu0")->waived);
  options.waivers = {{"pcie-slot"}};
  options.rules = {[](const fr::report& seen) {
    fr::finding mine{"site-backup", "gpu0"};
    mine.measurements = {seen.measurements[0].description.name};
    return std::vector{mine};
  }};
  const auto all = fr::diagnose(machine, {figure{path_kind::host_to_gpu, 1_GB_per_s}}, options);
  CHECK(all.verdict() == verdict::pass);
  CHECK(all.findings[0].id == "site-backup");
}
