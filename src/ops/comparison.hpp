// Comparisons that are exact for integers which no dtype holds together.
#pragma once

#include "scalar/op.hpp"
#include "trine/tensor.hpp"

namespace trine::detail {

/// One of the six comparisons. Empties the tensors.
Tensor compare(Op op, Operand& a, Operand& b);

}  // namespace trine::detail
