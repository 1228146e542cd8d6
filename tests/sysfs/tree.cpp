#include <doctest/doctest.h>

#include <fullrate/facts/sysfs.hpp>
#include <fullrate/output/tree.hpp>

#include "fake_sysfs.hpp"

TEST_CASE("the tree shares its switches, and marks each route's narrowest hop") {
  const fake_sysfs sys;
  const auto root = sys.add("", "0000:00:01.0", fake_sysfs::bridge("8"));
  const auto up = sys.add(root, "0000:01:00.0", fake_sysfs::bridge("8"));
  sys.add(sys.add(up, "0000:02:00.0", fake_sysfs::bridge()), "0000:03:00.0", fake_sysfs::gpu());
  const auto adapter = sys.add(sys.add(up, "0000:02:01.0", fake_sysfs::bridge()), "0000:04:00.0",
                               fake_sysfs::gen4("0x020700", "0x15b3"));
  sys.link("class/infiniband/ib\x1B/device", adapter);
  sys.write("class/infiniband/ib\x1B/ports/1/link_layer", "InfiniBand");
  sys.write("class/infiniband/ib\x1B/ports/1/rate", "100 Gb/sec (4X EDR)");
  CHECK(fullrate::to_tree(fullrate::read_sysfs({sys.root()})) ==
        "host\n"
        "`- CPU\n"
        "   `- 0000:01:00.0  switch  Gen4 x8 (device Gen4 x16, port Gen4 x16)"
        "  <- narrowest, 15.75 GB/s\n"
        "      |- 0000:03:00.0  GPU  Gen4 x16\n"
        "      `- 0000:04:00.0  adapter  Gen4 x16\n"
        "         `- ib?:1  InfiniBand 4X EDR  <- narrowest, 99.37 Gbit/s\n");
}
