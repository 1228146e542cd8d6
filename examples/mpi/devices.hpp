#pragma once

#include <optional>
#include <string>
#include <vector>

#include <fullrate/mpi/options.hpp>

namespace cli {

/// Leaves each GPU to the first rank of its node that can see it, so that it gets one CUDA context.
/// Every rank must call it.
void share_gpus(std::vector<fullrate::suite>& suites);

/// Nothing if this program was built without RDMA.
std::optional<fullrate::mpi::fabric> fabric(const fullrate::rdma::connection_options& options);

}  // namespace cli
