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
Complex reciprocal(const Complex& z);

Value abs(const Complex& z);
Value arg(const Complex& z);
/// z / abs(z); 0 for 0.
Complex sign(const Complex& z);
Complex sqrt(const Complex& z);

}  // namespace trine::detail::scalar
