// The true results of the ops that the standard library lacks, or defines otherwise than NumPy.
#pragma once

#include <cmath>

#include "support/exact.hpp"

namespace trine::test::reference {

/// `function` of the operands as doubles for float64, and otherwise as floats. Going through long
/// double would round a float64 result twice.
template <class Function>
Real natively(const Function& function, Real x, Real y, DType dtype) {
  if (dtype == float64) return function(static_cast<double>(x), static_cast<double>(y));
  return function(static_cast<float>(x), static_cast<float>(y));
}

/// Python's float floor division, which NumPy follows, but for the Array API's infinities.
template <class T>
T floor_divide(T x, T y) {
  if (y == 0 || std::isinf(x) || std::isinf(y)) return x / y;
  const T rest = std::fmod(x, y);
  const T quotient = (x - rest) / y - static_cast<T>(rest != 0 && (rest < 0) != (y < 0));
  if (quotient == 0) return std::copysign(T{0}, x / y);
  return std::floor(quotient) + static_cast<T>(quotient - std::floor(quotient) > 0.5);
}

template <class T>
T remainder(T x, T y) {
  const T rest = std::fmod(x, y);
  if (rest == 0) return std::copysign(T{0}, y);
  return (rest < 0) != (y < 0) ? rest + y : rest;
}

WideInteger floor_divide_integers(WideInteger x, WideInteger y);
/// Right in their low 64 bits.
WideInteger multiply(WideInteger x, WideInteger y);
WideInteger pow(WideInteger x, WideInteger y);
WideInteger shift(WideInteger x, WideInteger count, bool left);

Real fma(Real x, Real y, Real z, DType dtype);
Real nextafter(Real x, Real y, DType dtype);
Real logaddexp(Real x, Real y);
Real sigmoid(Real x);
/// x * weight, which is 0 where the weight is, even for an infinite x.
Real gated(Real x, Real weight);
/// Twice the argument of tanh in the approximate gelu.
Real gelu_argument(Real x);

bool has_nan(Exact x);
/// NumPy's order of complex numbers.
bool less(Exact x, Exact y);
Exact maximum(Exact x, Exact y);
Exact minimum(Exact x, Exact y);
Exact sign(Exact x);
Exact multiply(Exact x, Exact y);
Exact divide(Exact x, Exact y);
Exact reciprocal(Exact x);
Exact exp2(Exact x);
Exact expm1(Exact x);
Exact log1p(Exact x);
Exact pow(Exact x, Exact y);
/// C99's, but at an infinite real part the zero has the imaginary part's sign, as in the Array API.
Exact tanh(Exact x);
Exact tan(Exact x);

// The values of OpCase::scale.

Real product_scale(Exact x, Exact y, Exact addend, DType dtype);
Real exp2_scale(Exact x, DType dtype);
Real pow_scale(Exact x, Exact y, DType dtype);
Real logaddexp_scale(Real x, Real y);
Real quotient_scale(Exact x, Exact y, DType dtype);
Real gated_scale(Real x, DType dtype);
Real gelu_tanh_scale(Real x, DType dtype);

}  // namespace trine::test::reference
