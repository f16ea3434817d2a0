// Sorting for the other ops.
#pragma once

#include "trine/sorting.hpp"

namespace trine::detail {

/// The elements in row-major order, sorted stably, and where each was, from one sort.
TopKResult sort_with_positions(Tensor x);

}  // namespace trine::detail
