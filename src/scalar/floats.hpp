// The parts of a float, and arithmetic that keeps its rounding error.
#pragma once

#include <limits>
#include <numbers>
#include <span>

#include "scalar/builder.hpp"

namespace trine::detail::scalar {

inline constexpr double infinity = std::numeric_limits<double>::infinity();
inline constexpr double not_a_number = std::numeric_limits<double>::quiet_NaN();

/// The facts of f32 or f64.
struct FloatLimits {
  int mantissa_bits;  ///< Without the leading one.
  int bias;
  double epsilon;
  double smallest_normal;
  double largest;
};
FloatLimits limits(Value x);

/// The first argument for an f32 x, and the second for an f64.
template <class T>
T by_width(Value x, T narrow, T wide) {
  return x.type() == Type::f32 ? narrow : wide;
}

/// The integer types of x's width.
inline Type signed_type(Value x) { return bit_width(x.type()) == 64 ? Type::i64 : Type::i32; }
inline Type unsigned_type(Value x) { return bit_width(x.type()) == 64 ? Type::u64 : Type::u32; }
inline Value to_bits(Value x) { return bitcast(x, unsigned_type(x)); }

Value sign_bit(Value x);
Value is_inf(Value x);
Value is_finite(Value x);
Value is_finite_and_nonzero(Value x);
Value copysign(Value magnitude, Value sign);
/// x, negated where `sign` has its sign bit set.
Value flip_sign(Value x, Value sign);

/// 2 to the power of an i32 in the normal range, as a float of the given type.
Value power_of_two(Value exponent, Type type);
/// x times 2 to the power of an i32 of up to twice the normal range. For an x near 1 it rounds
/// once, and overflows and underflows as the exact product would.
Value scale(Value x, Value exponent);

struct Decomposed {
  Value fraction;
  Value exponent;  ///< i32.
};
/// A positive finite x, subnormal or not, as a power of two times a fraction from `lowest` up to
/// twice that. `lowest` is from 0.5 to 1.
Decomposed decompose(Value x, double lowest = 1);

/// A finite x rounded to this many significant bits.
Value shorten(Value x, int bits);

/// Powers of two that take a magnitude to where its square is a normal number, and back.
struct Scaling {
  Value factor;
  Value inverse;
  Value exponent;  ///< Of the inverse, as a float.
};
Scaling scaling_for_squares(Value magnitude);

/// A list of numbers for each width.
struct Constants {
  std::span<const double> narrow;
  std::span<const double> wide;

  std::span<const double> like(Value x) const { return by_width(x, narrow, wide); }
};

/// The polynomial at x by Horner's rule; the coefficients begin with the constant term.
Value polynomial(Value x, const Constants& coefficients);

/// An unevaluated sum, with about twice a float's precision.
struct Pair {
  Value high;
  Value low;
};
/// A number to twice a double's precision, as a sum.
struct PreciseNumber {
  double high;
  double low;
};
inline constexpr PreciseNumber half_pi{std::numbers::pi / 2, 6.123233995736766e-17};
inline constexpr PreciseNumber log_two{std::numbers::ln2, 2.3190468138462996e-17};
/// The number in x's type.
Pair pair_like(Value x, PreciseNumber number);
/// The rounded sum and its exact error (Knuth's two-sum).
Pair exact_sum(Value a, Value b);
/// The same for an a that is 0 or has at least b's exponent (Dekker's fast two-sum).
Pair exact_ordered_sum(Value a, Value b);
/// The rounded product and its exact error, barring overflow and underflow (Dekker).
Pair exact_product(Value a, Value b);
/// Products whose error is a few units in the last place of their low part.
Pair operator*(const Pair& a, Value b);
Pair operator*(const Pair& a, const Pair& b);
/// The sum of a normalised pair, rounded to the neighbour whose last bit is set unless it is exact.
/// Rounding that again, to at least two bits fewer, is the same as rounding once.
Value round_to_odd(const Pair& sum);

}  // namespace trine::detail::scalar
