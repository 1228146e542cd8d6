#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include <fullrate/core/text.hpp>
#include <fullrate/model/links.hpp>

namespace fullrate {
namespace detail {

/// The number in a word such as "x16" or "384bit": an optional `prefix`, then one of `suffixes`.
inline std::optional<int> number_with(std::string_view word, std::string_view prefix,
                                      std::initializer_list<std::string_view> suffixes) {
  const std::string lowered = lowercase(word);
  std::string_view rest = lowered;
  if (starts_with(rest, prefix)) rest.remove_prefix(prefix.size());
  const auto number = take_number<int>(rest);
  for (const std::string_view suffix : suffixes) {
    if (rest == suffix) return number;
  }
  return std::nullopt;
}

}  // namespace detail

/// Reads "gen3 x16" or "3.0 x16", in any case.
inline pcie_link parse_pcie_link(std::string_view text) {
  const auto words = detail::split(text, ' ');
  const auto generation =
      words.size() == 2 ? detail::number_with(words[0], "gen", {"", ".0"}) : std::nullopt;
  const auto width =
      words.size() == 2 ? detail::number_with(words[1], "x", {"", "x"}) : std::nullopt;
  if (!generation || !width) {
    detail::reject("'" + detail::printable(text) + "' is not a PCIe link", "write it as gen3 x16");
  }
  return {static_cast<pcie_gen>(*generation), *width};
}

/// Reads "edr 4x" or "4X EDR", in any case.
inline infiniband_link parse_infiniband_link(std::string_view text) {
  const auto words = detail::split(text, ' ');
  for (std::size_t first = 0; words.size() == 2 && first < 2; ++first) {
    const auto width = detail::number_with(words[1 - first], "x", {"", "x"});
    for (const std::string_view name : detail::names_of<ib_speed>) {
      if (width && detail::lowercase(name) == detail::lowercase(words[first])) {
        return {detail::enum_named<ib_speed>(name).value_or(ib_speed::sdr), *width};
      }
    }
  }
  detail::reject(
      "'" + detail::printable(text) + "' is not an InfiniBand link",
      "write it as edr 4x, with one of " + detail::join(detail::names_of<ib_speed>, ", "));
}

}  // namespace fullrate
