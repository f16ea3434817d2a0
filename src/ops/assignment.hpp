// The right side of an indexed write.
#pragma once

#include <string_view>

#include "trine/tensor.hpp"

namespace trine::detail {

/// The value as a tensor with x's dtype that broadcasts to `shape`. Throws ValueError if it does
/// not broadcast, is on another device, or is a number outside the dtype's range.
Tensor fitted_value(std::string_view function, Operand value, const Tensor& x, const Shape& shape);

}  // namespace trine::detail
