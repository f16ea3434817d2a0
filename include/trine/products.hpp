// Products of matrices and vectors.
#pragma once

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// The matrix product over the last two axes; earlier axes broadcast. A vector counts as a row on
/// the left and as a column on the right, and that axis is dropped from the result. 8- and 16-bit
/// floats accumulate in float32. Throws ValueError for 0-d operands or shapes that do not match.
TRINE_API Tensor matmul(Tensor a, Tensor b);

}  // namespace trine
