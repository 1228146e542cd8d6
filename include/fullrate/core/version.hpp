#pragma once

#include <string_view>

namespace fullrate {

/// The library's version, as major.minor.patch.
inline constexpr std::string_view library_version = "0.1.0";

}  // namespace fullrate
