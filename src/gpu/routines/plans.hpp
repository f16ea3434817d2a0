// The steps of routines that are plain maps or reductions. They run as plans, whose kernels already
// stream at full bandwidth whatever the strides and sizes.
#pragma once

#include <vector>

#include "gpu/routines/matmul_shape.hpp"

namespace trine::detail::gpu {

/// Multiplies the factors, which have the axes of the product's result and one more, reduces that
/// last axis, all in their wide_dtype, and runs the product's epilogue. The largest factor should
/// come first.
void reduce_products(Backend& backend, const std::vector<BufferView>& factors,
                     const Product& product);

/// The same for partial results of the product, which lie along a first axis.
void add_partials(Backend& backend, const BufferView& partials, const Product& product);

}  // namespace trine::detail::gpu
