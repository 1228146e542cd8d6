#pragma once

#include <gpu/simulator/simulator.hpp>
#include <gpu/support.hpp>

/// Installs `count` healthy cards, and returns the machine for the test to spoil.
inline simulator::machine& simulate(std::size_t count = 1) {
  simulator::machine machine;
  machine.gpus.resize(count);
  simulator::install(machine);
  return simulator::installed();
}

/// Whether a rate is within 1% of so many GB/s.
inline bool about(fr::rate speed, double gigabytes) {
  INFO(speed, " should be ", gigabytes, " GB/s");
  return std::abs(speed.bytes_per_second() / (gigabytes * 1e9) - 1) < 0.01;
}

/// The rate of a second batch.
inline fr::rate rate_of(gpu::workload work, std::uint64_t passes = 8) {
  work.run(1);
  return work.describe().counted() * passes / work.run(passes);
}
