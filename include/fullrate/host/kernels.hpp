#pragma once

#include <cstddef>
#include <cstring>
#include <string>
#include <vector>

#include <fullrate/host/stream.hpp>

// Workloads on host memory. `size` is that of each array, rounded down to whole doubles. `Width` is
// the vector's in bytes: 16 (SSE2, NEON), 32 (AVX2), 64 (AVX-512) or `widest`. Rates count bytes
// read plus bytes written, and not the lines that cached stores read first.
namespace fullrate::host {
namespace detail {

template <operation What, std::size_t Width, bool Streaming, std::size_t Lanes>
std::uint64_t whole_pass(const arrays& on, std::size_t size) {
  // Lanes start evenly spread over a page, so that they use different cache sets and banks.
  std::size_t lane = size / Lanes / loop_step * loop_step;
  if (Lanes > 1 && lane > 8192) lane -= (lane - 4096 / Lanes) % 4096;
  const std::size_t rest = (size - Lanes * lane) / loop_step * loop_step;
  std::uint64_t sum = 0;
  if (lane > 0) sum += vector_loop<What, Width, Streaming, Lanes>(on, 0, lane);
  if (rest > 0) sum += vector_loop<What, Width, Streaming, 1>(on, Lanes * lane, rest);
  return sum + plain_loop(What, on, Lanes * lane + rest, size);
}

template <operation What, std::size_t Width, bool Streaming>
void add_variants(std::vector<loop_variant>& variants) {
  variants.push_back({whole_pass<What, Width, Streaming, 4>, Streaming, 4});
  variants.push_back({whole_pass<What, Width, Streaming, 2>, Streaming, 2});
  variants.push_back({whole_pass<What, Width, Streaming, 1>, Streaming, 1});
  variants.push_back({whole_pass<What, Width, Streaming, 8>, Streaming, 8});
}

template <operation What, std::size_t Width, store_kind Store>
std::vector<loop_variant> variants_of() {
  static_assert(Width == widest || Width == 16 || Width == 32 || Width == 64,
                "a host kernel's width is 16, 32 or 64 bytes, or host::widest");
  if constexpr (Width == widest) {
    if (cpu_has_width(64)) return variants_of<What, 64, Store>();
    return cpu_has_width(32) ? variants_of<What, 32, Store>() : variants_of<What, 16, Store>();
  } else {
    if (!cpu_has_width(Width)) {
      throw error{error_kind::unsupported,
                  "this CPU has no vectors of " + std::to_string(Width) + " bytes",
                  "use host::widest, or ask host::supports_width first"};
    }
    std::vector<loop_variant> variants;
    if constexpr (Store != store_kind::cached) add_variants<What, Width, true>(variants);
    if constexpr (Store != store_kind::streaming) add_variants<What, Width, false>(variants);
    return variants;
  }
}

inline std::uint64_t memcpy_pass(const arrays& on, std::size_t size) {
  std::memcpy(on.a, on.b, size);
  return 0;
}

}  // namespace detail

/// Whether this CPU has vectors of `width` bytes.
inline bool supports_width(std::size_t width) {
  return width == widest || detail::cpu_has_width(width);
}

/// Sums one array.
template <std::size_t Width = widest>
class read_kernel : public detail::stream {
 public:
  explicit read_kernel(bytes size, const kernel_options& options = {})
      : stream{"read", detail::operation::read,
               detail::variants_of<detail::operation::read, Width, store_kind::cached>(), size,
               options} {}
};

/// Fills one array.
template <std::size_t Width = widest, store_kind Store = store_kind::automatic>
class write_kernel : public detail::stream {
 public:
  explicit write_kernel(bytes size, const kernel_options& options = {})
      : stream{"write", detail::operation::write,
               detail::variants_of<detail::operation::write, Width, Store>(), size, options} {}
};

/// a = b.
template <std::size_t Width = widest, store_kind Store = store_kind::automatic>
class copy_kernel : public detail::stream {
 public:
  explicit copy_kernel(bytes size, const kernel_options& options = {})
      : stream{"copy", detail::operation::copy,
               detail::variants_of<detail::operation::copy, Width, Store>(), size, options} {}
};

/// a = b + scalar * c, in doubles.
template <std::size_t Width = widest, store_kind Store = store_kind::automatic>
class triad_kernel : public detail::stream {
 public:
  explicit triad_kernel(bytes size, const kernel_options& options = {})
      : stream{"triad", detail::operation::triad,
               detail::variants_of<detail::operation::triad, Width, Store>(), size, options} {}
};

/// a = b, by the C library's memcpy.
class memcpy_kernel : public detail::stream {
 public:
  explicit memcpy_kernel(bytes size, const kernel_options& options = {})
      : stream{"memcpy", detail::operation::copy, {{detail::memcpy_pass, false}}, size, options} {}
};

/// A working set that the caches of these threads cannot hold: eight times their size, and at least
/// 256 MiB.
inline bytes memory_working_set(const kernel_options& options = {}) {
  return std::max(256_MiB,
                  8 * detail::last_level_cache(detail::choose_cpus(options)).value_or(bytes{}));
}

}  // namespace fullrate::host
