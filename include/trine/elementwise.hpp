// Elementwise functions. They broadcast and promote as NumPy 2's do. Shapes that do not broadcast,
// mixed devices and an integer scalar outside the dtype's range throw ValueError; a dtype that the
// function is not defined for throws TypeError.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <utility>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// Converts the elements. Complex to real drops the imaginary part. Float to integer truncates;
/// where NumPy leaves the result open, NaN gives 0 and other values saturate at 32 or 64 bits,
/// from where 8- and 16-bit results wrap.
TRINE_API Tensor astype(Tensor x, DType dtype);

/// The dtype that the operands promote to, numbers being weak.
TRINE_API DType result_type(std::initializer_list<Operand> operands);
inline DType result_type(const Operand& a, const Operand& b) { return result_type({a, b}); }
inline DType result_type(DType a, DType b) { return promote_types(a, b); }

/// +x.
TRINE_API Tensor positive(Tensor x);
/// -x.
TRINE_API Tensor negative(Tensor x);
/// The modulus, which is real for complex x.
TRINE_API Tensor abs(Tensor x);
/// -1, 0, 1 or NaN; x / abs(x) for complex x.
TRINE_API Tensor sign(Tensor x);
/// x * x.
TRINE_API Tensor square(Tensor x);
/// 1 / x, in x's dtype for integers too.
TRINE_API Tensor reciprocal(Tensor x);

// Integers and bools become the smallest of float16, float32 and float64 that holds them.
TRINE_API Tensor sqrt(Tensor x);
/// 1 / sqrt(x).
TRINE_API Tensor rsqrt(Tensor x);
TRINE_API Tensor cbrt(Tensor x);
TRINE_API Tensor exp(Tensor x);
TRINE_API Tensor exp2(Tensor x);
TRINE_API Tensor expm1(Tensor x);
TRINE_API Tensor log(Tensor x);
TRINE_API Tensor log2(Tensor x);
TRINE_API Tensor log10(Tensor x);
TRINE_API Tensor log1p(Tensor x);
TRINE_API Tensor sin(Tensor x);
TRINE_API Tensor cos(Tensor x);
TRINE_API Tensor tan(Tensor x);
TRINE_API Tensor asin(Tensor x);
TRINE_API Tensor acos(Tensor x);
TRINE_API Tensor atan(Tensor x);
TRINE_API Tensor sinh(Tensor x);
TRINE_API Tensor cosh(Tensor x);
TRINE_API Tensor tanh(Tensor x);
TRINE_API Tensor asinh(Tensor x);
TRINE_API Tensor acosh(Tensor x);
TRINE_API Tensor atanh(Tensor x);

/// To the whole number at or below.
TRINE_API Tensor floor(Tensor x);
/// To the whole number at or above.
TRINE_API Tensor ceil(Tensor x);
/// To the nearest whole number, halves to the even one.
TRINE_API Tensor round(Tensor x);
/// To the next whole number towards 0.
TRINE_API Tensor trunc(Tensor x);

// Tests of each element, which give bools. A complex number is NaN or infinite if a part is.
TRINE_API Tensor isnan(Tensor x);
TRINE_API Tensor isinf(Tensor x);
TRINE_API Tensor isfinite(Tensor x);
TRINE_API Tensor signbit(Tensor x);

/// The complex conjugate.
TRINE_API Tensor conj(Tensor x);
/// The real part.
TRINE_API Tensor real(Tensor x);
/// The imaginary part, which is 0 for real x.
TRINE_API Tensor imag(Tensor x);
/// The argument in radians, from -pi to pi.
TRINE_API Tensor angle(Tensor x);
/// a + b * i, with infinities, NaN and signed zeros kept in their own part.
TRINE_API Tensor make_complex(Operand a, Operand b);

/// a + b, which for bools is their `or`.
TRINE_API Tensor add(Operand a, Operand b);
/// a - b. Two bools throw TypeError.
TRINE_API Tensor subtract(Operand a, Operand b);
/// a * b, which for bools is their `and`.
TRINE_API Tensor multiply(Operand a, Operand b);
/// True division: integers give float64.
TRINE_API Tensor divide(Operand a, Operand b);
/// Rounds towards minus infinity. An integer divided by 0 gives 0.
TRINE_API Tensor floor_divide(Operand a, Operand b);
/// Has the sign of b. An integer divided by 0 leaves 0.
TRINE_API Tensor remainder(Operand a, Operand b);
/// An integer to a negative integer power throws ValueError, on a GPU by the next read.
TRINE_API Tensor pow(Operand a, Operand b);
/// The larger, or NaN if either is NaN.
TRINE_API Tensor maximum(Operand a, Operand b);
/// The smaller, or NaN if either is NaN.
TRINE_API Tensor minimum(Operand a, Operand b);
/// The angle of the point with x = b and y = a, from -pi to pi.
TRINE_API Tensor atan2(Operand a, Operand b);
/// sqrt(a * a + b * b) without overflow.
TRINE_API Tensor hypot(Operand a, Operand b);
/// log(exp(a) + exp(b)) without overflow.
TRINE_API Tensor logaddexp(Operand a, Operand b);
/// a's magnitude with b's sign.
TRINE_API Tensor copysign(Operand a, Operand b);
/// The float next to a in the direction of b.
TRINE_API Tensor nextafter(Operand a, Operand b);
/// a * b + c, for real floats with one rounding.
TRINE_API Tensor fma(Operand a, Operand b, Operand c);

// Integers compare exactly, whatever their dtypes; complex numbers by real, then imaginary part.
TRINE_API Tensor equal(Operand a, Operand b);
TRINE_API Tensor not_equal(Operand a, Operand b);
TRINE_API Tensor less(Operand a, Operand b);
TRINE_API Tensor less_equal(Operand a, Operand b);
TRINE_API Tensor greater(Operand a, Operand b);
TRINE_API Tensor greater_equal(Operand a, Operand b);

// These take an element of any dtype as true if it is nonzero, and give bools.
TRINE_API Tensor logical_and(Operand a, Operand b);
TRINE_API Tensor logical_or(Operand a, Operand b);
TRINE_API Tensor logical_xor(Operand a, Operand b);
TRINE_API Tensor logical_not(Tensor x);

// These work on the bits of bools and integers.
TRINE_API Tensor bitwise_and(Operand a, Operand b);
TRINE_API Tensor bitwise_or(Operand a, Operand b);
TRINE_API Tensor bitwise_xor(Operand a, Operand b);
TRINE_API Tensor bitwise_invert(Tensor x);
/// A count that is negative, or the width or more, shifts every bit out.
TRINE_API Tensor bitwise_left_shift(Operand a, Operand b);
/// Likewise. It keeps the sign.
TRINE_API Tensor bitwise_right_shift(Operand a, Operand b);

// NumPy's other spellings.
inline Tensor bitwise_not(Tensor x) { return bitwise_invert(std::move(x)); }
inline Tensor left_shift(Operand a, Operand b) {
  return bitwise_left_shift(std::move(a), std::move(b));
}
inline Tensor right_shift(Operand a, Operand b) {
  return bitwise_right_shift(std::move(a), std::move(b));
}

/// max(x, 0).
TRINE_API Tensor relu(Tensor x);
/// x where it is positive, otherwise negative_slope * x.
TRINE_API Tensor leaky_relu(Tensor x, double negative_slope = 0.01);
/// x where it is positive, otherwise alpha * expm1(x).
TRINE_API Tensor elu(Tensor x, double alpha = 1.0);
/// 1 / (1 + exp(-x)).
TRINE_API Tensor sigmoid(Tensor x);
/// x * sigmoid(x).
TRINE_API Tensor silu(Tensor x);
/// The exact gelu, or its approximation.
enum class GeluForm : std::uint8_t { erf, tanh };
/// x times the normal distribution function of x, or the usual tanh approximation of that.
TRINE_API Tensor gelu(Tensor x, GeluForm form = GeluForm::erf);
/// log(1 + exp(beta * x)) / beta, without overflow. Throws ValueError if beta is 0.
TRINE_API Tensor softplus(Tensor x, double beta = 1.0);

}  // namespace trine
