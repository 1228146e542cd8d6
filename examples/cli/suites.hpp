#pragma once

#include <string>
#include <vector>

#include <fullrate/suite.hpp>

namespace cli {

/// The suites that `--only` names, or all three, each over every device. One that this build lacks
/// reports itself as skipped.
std::vector<fullrate::suite> suites(const std::vector<std::string>& only);

}  // namespace cli
