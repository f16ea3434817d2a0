// Operators for the elementwise functions. `*` is elementwise, `/` is true division, `%` has the
// divisor's sign, and `&&` and `||` evaluate both sides.
#pragma once

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

TRINE_API Tensor operator+(Tensor x);
TRINE_API Tensor operator-(Tensor x);
TRINE_API Tensor operator~(Tensor x);
TRINE_API Tensor operator!(Tensor x);

TRINE_API Tensor operator+(Operand a, Operand b);
TRINE_API Tensor operator-(Operand a, Operand b);
TRINE_API Tensor operator*(Operand a, Operand b);
TRINE_API Tensor operator/(Operand a, Operand b);
TRINE_API Tensor operator%(Operand a, Operand b);
TRINE_API Tensor operator&(Operand a, Operand b);
TRINE_API Tensor operator|(Operand a, Operand b);
TRINE_API Tensor operator^(Operand a, Operand b);
TRINE_API Tensor operator<<(Operand a, Operand b);
TRINE_API Tensor operator>>(Operand a, Operand b);
TRINE_API Tensor operator==(Operand a, Operand b);
TRINE_API Tensor operator!=(Operand a, Operand b);
TRINE_API Tensor operator<(Operand a, Operand b);
TRINE_API Tensor operator<=(Operand a, Operand b);
TRINE_API Tensor operator>(Operand a, Operand b);
TRINE_API Tensor operator>=(Operand a, Operand b);
TRINE_API Tensor operator&&(Operand a, Operand b);
TRINE_API Tensor operator||(Operand a, Operand b);

// These keep a's shape and dtype, as in NumPy: they throw ValueError if b does not broadcast to a,
// and TypeError if the result is of a higher kind, such as a float for an integer tensor.
TRINE_API Tensor& operator+=(Tensor& a, Operand b);
TRINE_API Tensor& operator-=(Tensor& a, Operand b);
TRINE_API Tensor& operator*=(Tensor& a, Operand b);
TRINE_API Tensor& operator/=(Tensor& a, Operand b);
TRINE_API Tensor& operator%=(Tensor& a, Operand b);
TRINE_API Tensor& operator&=(Tensor& a, Operand b);
TRINE_API Tensor& operator|=(Tensor& a, Operand b);
TRINE_API Tensor& operator^=(Tensor& a, Operand b);
TRINE_API Tensor& operator<<=(Tensor& a, Operand b);
TRINE_API Tensor& operator>>=(Tensor& a, Operand b);

}  // namespace trine
