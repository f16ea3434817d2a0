// Finding the runs of additions that one weighted sum can do.
#pragma once

#include <vector>

#include "cpu/simplify.hpp"

namespace trine::detail::cpu {

/// Makes the float instruction `root` a weighted sum, if that takes in more instructions than a
/// compound could. It takes only those from `block_start` on that nothing else reads.
bool join_sum(std::vector<Node>& nodes, scalar::Id root, scalar::Id block_start);

}  // namespace trine::detail::cpu
