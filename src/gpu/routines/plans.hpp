// The steps of routines that are plain maps or reductions. They run as plans, whose kernels already
// stream at full bandwidth whatever the strides and sizes.
#pragma once

#include <vector>

#include "backend/backend.hpp"

namespace trine::detail::gpu {

/// Multiplies the factors, which have out's axes and one more, and sums over that last axis, all in
/// their wide_dtype. The largest factor should come first.
void sum_products(Backend& backend, const std::vector<BufferView>& factors, const BufferView& out);

}  // namespace trine::detail::gpu
