// Operators for the elementwise functions. `*` is elementwise, `/` is true division, `%` has the
// divisor's sign, and `&&` and `||` evaluate both sides.
#pragma once

#include <concepts>
#include <type_traits>
#include <utility>

#include "trine/elementwise.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

// positive, negative, bitwise_invert and logical_not.
TRINE_API Tensor operator+(Tensor x);
TRINE_API Tensor operator-(Tensor x);
TRINE_API Tensor operator~(Tensor x);
TRINE_API Tensor operator!(Tensor x);

// The functions of two operands in elementwise.hpp, with their dtypes and errors.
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

namespace detail {
/// Matching exactly, these win over the built-in `&&` and `||`, which would take a tensor as a
/// bool.
template <class A, class B>
concept LogicalOperands = std::convertible_to<A, Operand> && std::convertible_to<B, Operand> &&
                          OneOf<Tensor, std::remove_cvref_t<A>, std::remove_cvref_t<B>>;
}  // namespace detail

/// logical_and.
template <class A, class B>
  requires detail::LogicalOperands<A, B>
Tensor operator&&(A&& a, B&& b) {
  return logical_and(std::forward<A>(a), std::forward<B>(b));
}
/// logical_or.
template <class A, class B>
  requires detail::LogicalOperands<A, B>
Tensor operator||(A&& a, B&& b) {
  return logical_or(std::forward<A>(a), std::forward<B>(b));
}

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
