// Picking elements by condition, bound or position.
#pragma once

#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// a where the condition is nonzero, otherwise b. All three broadcast.
TRINE_API Tensor where(Operand condition, Operand a, Operand b);

/// minimum(maximum(x, min), max). Pass `{}` for a side with no bound.
TRINE_API Tensor clip(Tensor x, std::optional<Operand> min, std::optional<Operand> max = {});

/// x with the value, in x's dtype, wherever the mask is nonzero. The mask is bool or uint8, and
/// both it and the value broadcast to x's shape.
TRINE_API Tensor masked_fill(Tensor x, Tensor mask, Operand value);

/// The elements of x where the mask is nonzero, in row-major order, along one axis. The mask is
/// bool or uint8 and broadcasts to x's shape. Waits for the device, to learn the length.
TRINE_API Tensor masked_select(Tensor x, Tensor mask);

/// The entries of x at the integer indices along an axis, which the indices' axes replace.
/// Negative indices count from the end. One out of range throws IndexError: on the CPU at once,
/// on a GPU by the next read of the result.
TRINE_API Tensor take(Tensor x, Tensor indices, Axis axis);
/// take from the flattened tensor.
TRINE_API Tensor take(Tensor x, Tensor indices);

}  // namespace trine
