// Computing an elementwise result, and putting a result into an array that exists.
#pragma once

#include <string_view>

#include "convert.hpp"

namespace trine::python {

using Unary = Tensor (*)(Tensor);
using Binary = Tensor (*)(Operand, Operand);
using Ternary = Tensor (*)(Operand, Operand, Operand);

/// The function of as many objects as it takes. It must only record.
nb::object compute(Unary function, Arguments call);
nb::object compute(Binary function, Arguments call);
nb::object compute(Ternary function, Arguments call);

/// `result` in the shape and dtype of `target`, by NumPy's rules for `out=` and `+=`. Throws
/// ValueError for a shape or device, and TypeError for a dtype, that does not fit.
Tensor fit(std::string_view function, Tensor result, const Tensor& target);

/// Gives `out` the values of `result`.
void store(std::string_view function, nb::handle out, Tensor result);

}  // namespace trine::python
