// Unit tests of a throughput model, with no hardware.
#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN
#include <doctest/doctest.h>

#include <fullrate/fullrate.hpp>

namespace fr = fullrate;
using namespace fr::literals;

constexpr fr::pcie_link slot{fr::pcie_gen::gen2, 2};
constexpr fr::infiniband_link wire{fr::ib_speed::qdr, 4};
static_assert(data_rate(wire) == 32_Gbit_per_s);

TEST_CASE("6 Gbit/s is all that a 40G adapter gives in this slot") {
  CHECK(5.95_Gbit_per_s == fr::within(expect(fr::route{slot, wire})));
}

TEST_CASE("a halo of 1 MiB crosses in about a millisecond and a half") {
  constexpr fr::transfer_model halo{2us, expect(fr::route{slot, wire}).band.low};
  CHECK(halo.time_for(1_MiB) == fr::within(1.46ms, 0.01));
}
