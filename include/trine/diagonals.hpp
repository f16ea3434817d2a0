// Diagonals and triangles. Diagonal 0 is the main one, and positive ones lie above it. A tensor
// with too few or too many axes throws ValueError.
#pragma once

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// Zeros above diagonal k of the last two axes. A vector counts as the rows of a square matrix.
TRINE_API Tensor tril(Tensor x, AnyInteger k = 0);
/// Zeros below diagonal k.
TRINE_API Tensor triu(Tensor x, AnyInteger k = 0);

/// A view in which the two axes are replaced by a last one that runs along their diagonal.
TRINE_API Tensor diagonal(Tensor x, AnyInteger offset = 0, Axis axis1 = 0, Axis axis2 = 1);
/// Diagonal k of a matrix, or the matrix that has a vector as its diagonal k.
TRINE_API Tensor diag(Tensor x, AnyInteger k = 0);
/// The matrix that has the flattened tensor as its diagonal k.
TRINE_API Tensor diagflat(Tensor x, AnyInteger k = 0);

/// Writes the value, flattened and repeated as needed, where all indices are equal. With more than
/// two axes, all must have one length. With `wrap`, a tall matrix's diagonal starts again after
/// every columns + 1 rows.
TRINE_API void fill_diagonal(Tensor& x, Operand value, bool wrap = false);

}  // namespace trine
