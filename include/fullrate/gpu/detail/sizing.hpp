// How large a suite's buffers are, and where the host's go.
#pragma once

#include <algorithm>
#include <optional>
#include <vector>

#include <fullrate/core/pages.hpp>
#include <fullrate/gpu/device.hpp>
#include <fullrate/suite.hpp>

namespace fullrate::gpu::detail {

inline constexpr bytes grain{1 << 20};
inline constexpr bytes host_size{64 << 20};  // over a millisecond on Gen5 x16
inline constexpr bytes peer_size{128 << 20};
inline constexpr bytes least_size{4 << 20};

/// As much of `wanted` as the caller's limit and half of the GPU's free memory allow.
inline bytes fit(const device& gpu, const trial& given, bytes wanted, bytes least) {
  const context entered{gpu.index()};
  const context::scope current{entered};
  std::size_t free = 0;
  std::size_t total = 0;
  require(cudaMemGetInfo(&free, &total), "cannot read the free memory of " + gpu.id());
  const bytes room = std::min(bytes{free / 2}, given.gpu_memory.value_or(wanted));
  if (room >= least) return std::min(wanted, room);
  throw error{error_kind::out_of_memory,
              "a true figure needs " + to_string(least) + " on " + gpu.id() + ", but only " +
                  to_string(room) + " may be used",
              "check before allocating, or raise the limit on GPU memory"};
}

inline bytes link_size(const device& gpu, const trial& given, int on_gpu, int on_host) {
  const bytes wanted = given.experiment == experiment::larger_size ? 4 * host_size : host_size;
  const bytes size = fit(gpu, given, wanted * on_gpu, least_size * on_gpu) / on_gpu;
  bytes room = given.host_memory.value_or(size * on_host);
  if (const auto available = available_memory()) room = std::min(room, *available / 2);
  if (room / on_host >= least_size) return std::min(size, room / on_host);
  throw error{error_kind::out_of_memory,
              "a true figure needs " + to_string(least_size * on_host) +
                  " of host memory, but only " + to_string(room) + " may be used",
              "raise the limit on host memory"};
}

/// The GPU's own node, so that the figure is the hardware's wherever the caller happens to run.
inline std::optional<int> choose_node(std::optional<int> own, const trial& given,
                                      const std::vector<int>& allowed = allowed_numa_nodes()) {
  const bool usable = own && has(allowed, *own);
  if (given.experiment != experiment::other_numa_node || allowed.size() < 2) {
    return usable ? own : std::nullopt;
  }
  const pages sample{bytes{1}};
  *sample.data() = std::byte{1};
  const std::optional<int> first_choice = usable ? own : numa_node_of(sample.data());
  // The far end of the list, because neighbouring numbers often share a socket.
  const bool low = first_choice < allowed[allowed.size() / 2];
  return low ? allowed.back() : allowed.front();
}

}  // namespace fullrate::gpu::detail
