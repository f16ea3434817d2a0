// Rearranging a tensor without moving its elements. A bad axis or shape throws ValueError.
#pragma once

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// The same elements in row-major order under a new shape; one extent may be -1. A view where
/// strides can express it, otherwise a copy.
TRINE_API Tensor reshape(Tensor x, const Shape& shape);
/// reshape to one axis.
TRINE_API Tensor ravel(Tensor x);
/// Drops the given axes, which must have length 1, or by default all that have.
TRINE_API Tensor squeeze(Tensor x, const Axes& axes = all_axes);
/// Inserts axes of length 1, at the given positions of the result.
TRINE_API Tensor expand_dims(Tensor x, const Axes& axes);
/// Axis i of the result is axis axes[i] of x. By default the axes are reversed.
TRINE_API Tensor permute_dims(Tensor x, const Axes& axes = all_axes);
/// Exchanges two axes.
TRINE_API Tensor swapaxes(Tensor x, Axis first, Axis second);
/// Moves each source axis to its destination; the others keep their order.
TRINE_API Tensor moveaxis(Tensor x, const Axes& source, const Axes& destination);
/// Swaps the last two axes.
TRINE_API Tensor matrix_transpose(Tensor x);
/// Reverses the order along the given axes.
TRINE_API Tensor flip(Tensor x, const Axes& axes = all_axes);
/// Repeats x along new leading axes, and along those of length 1.
TRINE_API Tensor broadcast_to(Tensor x, const Shape& shape);
/// A view with any strides over the elements of x in row-major order. Strides and offset count
/// elements. Throws ValueError if the view would reach outside x.
TRINE_API Tensor as_strided(Tensor x, const Shape& shape, const Strides& strides,
                            AnyInteger offset = 0);

/// x itself if it is contiguous, otherwise a contiguous copy.
TRINE_API Tensor contiguous(Tensor x);
/// A contiguous tensor with memory of its own. Plain assignment is enough for correctness; this
/// lets a small view stop holding on to a large base.
TRINE_API Tensor copy(Tensor x);
/// Whether some element of a lies at the same place as some element of b.
TRINE_API bool shares_memory(const Tensor& a, const Tensor& b);

}  // namespace trine
