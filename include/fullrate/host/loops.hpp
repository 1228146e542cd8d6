#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

// The inner loops. They are assembly so that the user's flags cannot change them: they need no
// -march, and run as fast at -O0.
//
// A loop cuts its arrays into `Lanes` equal parts and advances through all of them together. Each
// part is a stream of its own to the hardware prefetchers, so more lines are in flight at once,
// which is what limits one core.
namespace fullrate::host::detail {

enum class operation { read, write, copy, triad };

/// Bytes that a loop takes from one lane before it turns to the next: two cache lines.
inline constexpr std::size_t loop_step = 128;

/// read sums b's words; write sets a = scalar; copy sets a = b; triad sets a = b + scalar * c.
struct arrays {
  std::byte* a;
  const std::byte* b;
  const std::byte* c;
  double scalar;
};

/// Plain C++, for the bytes after the last whole step and for other architectures.
inline std::uint64_t plain_loop(operation what, const arrays& on, std::size_t from,
                                std::size_t to) {
  std::uint64_t sum = 0;
  if (what == operation::read) {
    for (std::size_t i = from; i < to; i += 8) {
      std::uint64_t word = 0;
      std::memcpy(&word, on.b + i, 8);
      sum += word;
    }
  } else if (what == operation::write) {
    for (std::size_t i = from; i < to; i += 8) std::memcpy(on.a + i, &on.scalar, 8);
  } else if (what == operation::copy) {
    std::memcpy(on.a + from, on.b + from, to - from);
  } else {
    for (std::size_t i = from; i < to; i += 8) {
      double b = 0;
      double c = 0;
      std::memcpy(&b, on.b + i, 8);
      std::memcpy(&c, on.c + i, 8);
      b += on.scalar * c;
      std::memcpy(on.a + i, &b, 8);
    }
  }
  return sum;
}

#if defined(__x86_64__)

inline constexpr bool has_assembly_loops = true;

inline bool cpu_has_width(std::size_t width) {
  return width == 16 || (width == 32 && __builtin_cpu_supports("avx2")) ||
         (width == 64 && __builtin_cpu_supports("avx512f"));
}

// One loop for each operation and instruction set, which the assembler picks with `.if`. R names
// the registers; V is "v" for the three-operand forms, and AND(x) is then their extra operand.
// Register 4 holds the scalar, and 2 and 3 the sums. Two vectors are handled at a time.
// Four lanes also prefetch four steps ahead, which gains a tenth on Zen 3; with fewer it loses.
// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are pieces of one string literal
// clang-format off
#define FULLRATE_DETAIL_AT(array, vector) ".Lfullrate_at+" #vector "*%c[width](%[" #array "],%[i])"
#define FULLRATE_DETAIL_PREFETCH(array)                                                            \
  "prefetcht0 512(%[" #array "],%[i])\nprefetcht0 576(%[" #array "],%[i])\n"
#define FULLRATE_DETAIL_STORE(R, V, from, vector)                                                  \
  ".if %c[streaming]\n" V "movntpd %%" R #from "," FULLRATE_DETAIL_AT(a, vector) "\n"              \
  ".else\n"             V "movapd %%" R #from "," FULLRATE_DETAIL_AT(a, vector) "\n.endif\n"
#define FULLRATE_DETAIL_VECTOR(R, V, AND, vector, sum)                                             \
  ".if %c[what] == 0\n"                                                                            \
    V "paddq " FULLRATE_DETAIL_AT(b, vector) AND(R #sum) ",%%" R #sum "\n"                         \
  ".elseif %c[what] == 1\n"                                                                        \
    FULLRATE_DETAIL_STORE(R, V, 4, vector)                                                         \
  ".elseif %c[what] == 2\n"                                                                        \
    V "movapd " FULLRATE_DETAIL_AT(b, vector) ",%%" R #vector "\n"                                 \
    FULLRATE_DETAIL_STORE(R, V, vector, vector)                                                    \
  ".else\n"                                                                                        \
    V "movapd " FULLRATE_DETAIL_AT(c, vector) ",%%" R #vector "\n"                                 \
    V "mulpd %%" R "4" AND(R #vector) ",%%" R #vector "\n"                                         \
    V "addpd " FULLRATE_DETAIL_AT(b, vector) AND(R #vector) ",%%" R #vector "\n"                   \
    FULLRATE_DETAIL_STORE(R, V, vector, vector)                                                    \
  ".endif\n"
#define FULLRATE_DETAIL_LOOP(R, V, AND, LAST)                                                      \
  asm volatile(                                                                                    \
    V "movupd (%[scalars]),%%" R "4\n"                                                             \
    V "movupd (%[sums]),%%" R "2\n"                                                                \
    V "movupd (%[sums]),%%" R "3\n"                                                                \
    ".p2align 5\n2:\n"                                                                             \
    ".rept %c[lanes]\n"                                                                            \
      ".if %c[lanes] == 4 && %c[what] != 1\n"                                                      \
        FULLRATE_DETAIL_PREFETCH(b)                                                                \
        ".if %c[what] == 3\n" FULLRATE_DETAIL_PREFETCH(c) ".endif\n"                               \
      ".endif\n"                                                                                   \
      ".set .Lfullrate_at,0\n"                                                                     \
      ".rept %c[pairs]\n"                                                                          \
        FULLRATE_DETAIL_VECTOR(R, V, AND, 0, 2)                                                    \
        FULLRATE_DETAIL_VECTOR(R, V, AND, 1, 3)                                                    \
        ".set .Lfullrate_at,.Lfullrate_at+2*%c[width]\n"                                           \
      ".endr\n"                                                                                    \
      "add %[lane],%[i]\n"                                                                         \
    ".endr\n"                                                                                      \
    "sub %[back],%[i]\n"                                                                           \
    "cmp %[end],%[i]\n"                                                                            \
    "jb 2b\n"                                                                                      \
    V "paddq %%" R "3" AND(R "2") ",%%" R "2\n"                                                    \
    V "movupd %%" R "2,(%[sums])\n"                                                                \
    ".if %c[streaming]\nsfence\n.endif\n" LAST                                                     \
    : [i] "+&r"(i)                                                                                 \
    : [a] "r"(on.a), [b] "r"(on.b), [c] "r"(on.c), [lane] "r"(lane), [back] "r"(back),             \
      [end] "r"(end), [scalars] "r"(scalars), [sums] "r"(sums), [what] "i"(static_cast<int>(What)),\
      [width] "i"(Width), [streaming] "i"(Streaming ? 1 : 0), [lanes] "i"(Lanes),                  \
      [pairs] "i"(loop_step / Width / 2)                                                           \
    : "memory", "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",      \
      "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15")
#define FULLRATE_DETAIL_TWO_OPERANDS(name)
#define FULLRATE_DETAIL_THREE_OPERANDS(name) ",%%" name
// clang-format on
// NOLINTEND(bugprone-macro-parentheses)

/// Runs over `Lanes` lanes of `lane` bytes, a positive multiple of the step, from offset `i` on.
template <operation What, std::size_t Width, bool Streaming, std::size_t Lanes>
std::uint64_t vector_loop(const arrays& on, std::size_t i, std::size_t lane) {
  const std::size_t back = Lanes * lane - loop_step;
  const std::size_t end = i + lane;
  const double s = on.scalar;
  const double scalars[8] = {s, s, s, s, s, s, s, s};
  std::uint64_t sums[8] = {};
  if constexpr (Width == 16) {
    FULLRATE_DETAIL_LOOP("xmm", "", FULLRATE_DETAIL_TWO_OPERANDS, "");
  } else if constexpr (Width == 32) {
    FULLRATE_DETAIL_LOOP("ymm", "v", FULLRATE_DETAIL_THREE_OPERANDS, "vzeroupper\n");
  } else {
    FULLRATE_DETAIL_LOOP("zmm", "v", FULLRATE_DETAIL_THREE_OPERANDS, "vzeroupper\n");
  }
  return sums[0] + sums[1] + sums[2] + sums[3] + sums[4] + sums[5] + sums[6] + sums[7];
}

#undef FULLRATE_DETAIL_AT
#undef FULLRATE_DETAIL_PREFETCH
#undef FULLRATE_DETAIL_STORE
#undef FULLRATE_DETAIL_VECTOR
#undef FULLRATE_DETAIL_LOOP
#undef FULLRATE_DETAIL_TWO_OPERANDS
#undef FULLRATE_DETAIL_THREE_OPERANDS

#elif defined(__aarch64__)

inline constexpr bool has_assembly_loops = true;

inline bool cpu_has_width(std::size_t width) { return width == 16; }

template <operation What, std::size_t Width, bool Streaming, std::size_t Lanes>
std::uint64_t vector_loop(const arrays& on, std::size_t i, std::size_t lane) {
  const std::size_t back = Lanes * lane - loop_step;
  const std::size_t end = i + lane;
  std::uint64_t sum = 0;
  // clang-format off
  asm volatile(
    "ld1r {v4.2d}, [%[scalar]]\n"
    "movi v5.2d, #0\n"
    "movi v6.2d, #0\n"
    "2:\n"
    ".rept %c[lanes]\n"
      "add x9, %[a], %[i]\n"
      "add x10, %[b], %[i]\n"
      "add x11, %[c], %[i]\n"
      ".irp at, 0, 32, 64, 96\n"
        ".if %c[what] == 1\n"
          "mov v0.16b, v4.16b\n"
          "mov v1.16b, v4.16b\n"
        ".else\n"
          "ldp q0, q1, [x10, #\\at]\n"
        ".endif\n"
        ".if %c[what] == 3\n"
          "ldp q2, q3, [x11, #\\at]\n"
          "fmla v0.2d, v2.2d, v4.2d\n"
          "fmla v1.2d, v3.2d, v4.2d\n"
        ".endif\n"
        ".if %c[what] == 0\n"
          "add v5.2d, v5.2d, v0.2d\n"
          "add v6.2d, v6.2d, v1.2d\n"
        ".elseif %c[streaming]\n"
          "stnp q0, q1, [x9, #\\at]\n"
        ".else\n"
          "stp q0, q1, [x9, #\\at]\n"
        ".endif\n"
      ".endr\n"
      "add %[i], %[i], %[lane]\n"
    ".endr\n"
    "sub %[i], %[i], %[back]\n"
    "cmp %[i], %[end]\n"
    "b.lo 2b\n"
    "add v5.2d, v5.2d, v6.2d\n"
    "addp d5, v5.2d\n"
    "fmov %[sum], d5\n"
    : [i] "+&r"(i), [sum] "=r"(sum)
    : [a] "r"(on.a), [b] "r"(on.b), [c] "r"(on.c), [lane] "r"(lane), [back] "r"(back),
      [end] "r"(end), [scalar] "r"(&on.scalar), [what] "i"(static_cast<int>(What)),
      [streaming] "i"(Streaming ? 1 : 0), [lanes] "i"(Lanes)
    : "memory", "cc", "x9", "x10", "x11", "v0", "v1", "v2", "v3", "v4", "v5", "v6");
  // clang-format on
  return sum;
}

#else

inline constexpr bool has_assembly_loops = false;

inline bool cpu_has_width(std::size_t width) { return width == 16; }

template <operation What, std::size_t Width, bool Streaming, std::size_t Lanes>
std::uint64_t vector_loop(const arrays& on, std::size_t i, std::size_t lane) {
  return plain_loop(What, on, i, i + Lanes * lane);
}

#endif

}  // namespace fullrate::host::detail
