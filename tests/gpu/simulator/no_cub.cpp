// CUB needs barriers and shuffles, so on the simulator the comparison runs without it.
#include "peers.hpp"

std::vector<peer> cub_peers(const arrays& /*on*/) { return {}; }
