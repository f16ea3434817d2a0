// Where the nonzero elements are.
#pragma once

#include <string_view>
#include <vector>

#include "trine/tensor.hpp"

namespace trine::detail {

/// Their row-major positions, in a position_dtype. Waits for the device.
Tensor nonzero_positions(std::string_view function, Tensor x);

/// Row-major positions in a shape that is not empty, as one index for each axis.
std::vector<Tensor> unravel(Tensor positions, const Shape& shape);

}  // namespace trine::detail
