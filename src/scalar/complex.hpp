// Complex numbers in the scalar language. The functions have the branch cuts and special values of
// C99's Annex G, and are accurate to a few ulp of the result's modulus.
#pragma once

#include "scalar/builder.hpp"

namespace trine::detail::scalar {

struct Complex {
  Value real;
  Value imag;
};

Complex operator-(const Complex& z);
Complex operator+(const Complex& a, const Complex& b);
Complex operator-(const Complex& a, const Complex& b);
/// As NumPy's, these two do not recover an infinity from NaN parts.
Complex operator*(const Complex& a, const Complex& b);
Complex operator/(const Complex& a, const Complex& b);
Complex operator*(const Complex& z, Value factor);
Complex select(Value condition, const Complex& if_true, const Complex& if_false);
/// NumPy's reciprocal(z) and its 1 / z, which differ for 0 and in the signs of zeros.
Complex reciprocal(const Complex& z);
Complex one_over(const Complex& z);

Value abs(const Complex& z);
Value arg(const Complex& z);
/// z / abs(z); 0 for 0.
Complex sign(const Complex& z);
Complex sqrt(const Complex& z);

// clang-format off
#define TRINE_COMPLEX_MATH(X)                                                            \
  X(exp) X(exp2) X(expm1) X(log) X(log2) X(log10) X(log1p) X(sin) X(cos) X(tan) X(asin)  \
  X(acos) X(atan) X(sinh) X(cosh) X(tanh) X(asinh) X(acosh) X(atanh)
// clang-format on
#define TRINE_DECLARE_COMPLEX(function) Complex function(const Complex& z);
TRINE_COMPLEX_MATH(TRINE_DECLARE_COMPLEX)
#undef TRINE_DECLARE_COMPLEX

/// As NumPy's: repeated products for a whole b below 100 in size, otherwise exp(b log(a)).
Complex pow(const Complex& a, const Complex& b);

/// The parts exchanged: i times the conjugate. It turns sinh, tanh, asinh and atanh into sin, tan,
/// asin and atan, and back.
inline Complex swap_parts(const Complex& z) { return {z.imag, z.real}; }

}  // namespace trine::detail::scalar
