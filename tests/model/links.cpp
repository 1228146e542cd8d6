#include <fullrate/model/hop.hpp>
#include <fullrate/model/parse.hpp>
#include <fullrate/testing.hpp>

#include <support/scratch.hpp>

namespace fr = fullrate;
using namespace fr::literals;
using support::containing;

using fr::ib_speed;
using fr::pcie_gen;

static_assert(data_rate(fr::infiniband_link{ib_speed::qdr, 4}) == 32_Gbit_per_s);
static_assert(data_rate(fr::pcie_link{pcie_gen::gen2, 2}) == 8_Gbit_per_s);
static_assert(data_rate(fr::nvlink{3, 12}) == 300_GB_per_s);
static_assert(data_rate(fr::nvlink{4, 18}) == 450_GB_per_s);
static_assert(data_rate(fr::host_dram{4400_MT_per_s, 4}) == 140.8_GB_per_s);
static_assert(to_hop(fr::pcie_link{pcie_gen::gen3, 16}).name() == "PCIe Gen3 x16");

TEST_CASE("PCIe x16 has the published rate in every generation") {
  int generation = 0;
  for (const double gigabytes : {4.0, 8.0, 15.754, 31.508, 63.015, 121.0, 242.0}) {
    const fr::pcie_link link{static_cast<pcie_gen>(++generation), 16};
    CHECK(data_rate(link) == fr::within(1_GB_per_s * gigabytes, 1e-4));
    CHECK(payload_rate(link) < data_rate(link));
  }
  CHECK(payload_rate(fr::pcie_link{pcie_gen::gen2, 2}) == fr::within(7.314_Gbit_per_s, 1e-4));
  CHECK(payload_rate(fr::pcie_link{pcie_gen::gen3, 8}) == fr::within(57.614_Gbit_per_s, 1e-4));
  CHECK(payload_rate(fr::pcie_link{pcie_gen::gen5, 16}) == fr::within(460.913_Gbit_per_s, 1e-4));
}

TEST_CASE("InfiniBand 4X has the published data and payload rates") {
  const std::array data{8.0, 16.0, 32.0, 40.0, 54.545, 100.0, 200.0, 400.0, 800.0};
  const std::array payload{7.950,  15.899,  31.798,  39.748, 54.201,
                           99.369, 198.738, 397.477, 794.954};
  for (std::size_t i = 0; i < data.size(); ++i) {
    const fr::infiniband_link link{static_cast<ib_speed>(i), 4};
    CHECK(data_rate(link) == fr::within(1_Gbit_per_s * data[i], 1e-4));
    CHECK(payload_rate(link) == fr::within(1_Gbit_per_s * payload[i], 1e-4));
  }
  CHECK(data_rate(fr::infiniband_link{ib_speed::edr, 12}) == 300_Gbit_per_s);
}

TEST_CASE("RoCE pays for its headers by MTU and version") {
  const auto speed = 100_Gbit_per_s;
  CHECK(payload_rate(fr::roce_link{speed, 1024_B}) == fr::within(92.586_Gbit_per_s, 1e-4));
  CHECK(payload_rate(fr::roce_link{speed, 4096_B}) == fr::within(98.037_Gbit_per_s, 1e-4));
  CHECK(payload_rate(fr::roce_link{speed, 1024_B, fr::roce_version::v1}) ==
        fr::within(speed * 1024 / 1118, 1e-9));
  CHECK(payload_rate(fr::roce_link{speed, 1024_B, fr::roce_version::v2_ipv6, true}) ==
        fr::within(speed * 1024 / 1130, 1e-9));
}

TEST_CASE("GPU memory has the data sheet's peak") {
  CHECK(data_rate(fr::gpu_memory{2505_MHz, 384}) == fr::within(240.48_GB_per_s, 1e-6));
  CHECK(data_rate(fr::gpu_memory{10501_MHz, 384}) == fr::within(1008_GB_per_s, 1e-3));
  CHECK(data_rate(fr::gpu_memory{3996_MHz, 7680}) == fr::within(7672_GB_per_s, 1e-3));
}

TEST_CASE("an impossible link is refused by its value") {
  CHECK(ERROR_OF(fr::pcie_link{pcie_gen::gen3, 3}) == containing{"cannot be x3"});
  CHECK(ERROR_OF(fr::parse_pcie_link("gen9 x16")) == containing{"no PCIe Gen9"});
  CHECK(ERROR_OF(fr::parse_infiniband_link("edr 5x")) == containing{"'edr 5x' is not"});
  CHECK(ERROR_OF(fr::parse_infiniband_link("zdr 4x")) == containing{"'zdr 4x' is not"});
  CHECK(ERROR_OF(fr::roce_link{100_Gbit_per_s, 1500_B}) ==
        containing{"1500 bytes is not an RDMA MTU"});
  CHECK(ERROR_OF(fr::gpu_memory{0_MHz, 384}) == containing{"0 MHz"});
  CHECK(ERROR_OF(fr::hop{"mine", 1_GB_per_s, {0.9, 0.5}}) == containing{"'mine', 0.9 to 0.5"});
  CHECK(to_string(fr::parse_infiniband_link("4X fdr10")) == "InfiniBand 4X FDR10");
}
