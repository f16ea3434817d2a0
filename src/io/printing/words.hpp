// The text of elements, by the rules of NumPy 2.3.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "trine/scalar.hpp"

namespace trine::detail::io {

/// The words for an array's elements, which share one notation and one width.
std::vector<std::string> format_elements(std::span<const Scalar> values, DType dtype,
                                         int precision);

/// The word for a 0-d array, which has all the digits that it needs.
std::string format_scalar(const Scalar& value, DType dtype);

}  // namespace trine::detail::io
