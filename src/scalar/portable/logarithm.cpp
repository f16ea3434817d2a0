// Logarithms and the inverse hyperbolic functions. All rest on log(1 + f) = 2 atanh(f / (2 + f)).
#include <cmath>
#include <numbers>

#include "scalar/portable/coefficients.hpp"
#include "scalar/portable/portable.hpp"

namespace trine::detail::scalar::portable {

namespace {

// The number (1 + offset) * 2^exponent, whose first factor is within sqrt(2) of 1.
struct NearOne {
  Value offset;
  Value exponent;
};

NearOne near_one(Value x) {
  const Decomposed parts = decompose(x, std::numbers::sqrt2 / 2);
  return {opaque(parts.fraction - 1), convert(parts.exponent, x.type())};
}

// log(1 + f) - f. It is at most a fifth of the result, which damps the error of the division.
Value log_tail(Value f) {
  const Value s = rough_quotient(f, f + 2);
  const Value square = s * s;
  return opaque(s * multiply_add(square + square, polynomial(square, atanh_terms), -f));
}

Value natural_log(const NearOne& x, Value tail) {
  const auto pieces = log_two_pieces.like(tail);
  const Value small = opaque(multiply_add(x.exponent, tail.like(pieces[1]), tail));
  return multiply_add(x.exponent, tail.like(pieces[0]), opaque(x.offset + small));
}

// The result, but for an x that is not both finite and above the pole.
Value with_special_values(Value x, double pole, Value result) {
  const Value outside = select(x == pole, -infinity, select(x < pole, not_a_number, x));
  return select((x > pole) & (x < infinity), result, outside);
}

// The number as a part with at most half of x's bits, and the rest.
Pair short_pair(Value x, PreciseNumber number) {
  const int bits = (limits(x).mantissa_bits + 1) / 2 - 1 - std::ilogb(number.high);
  const double high = std::ldexp(std::round(std::ldexp(number.high, bits)), -bits);
  return {x.like(high), x.like((number.high - high) + number.low)};
}

// The two largest products are exact, so that a power of the base has an exact logarithm.
Value log_in_base(Value x, PreciseNumber log_of_e, PreciseNumber log_of_two) {
  const auto [f, exponent] = near_one(x);
  const Pair per_unit = short_pair(x, log_of_e);
  const Pair per_doubling = short_pair(x, log_of_two);
  const Value lead = shorten(f, (limits(x).mantissa_bits + 1) / 2);
  const Pair sum = exact_ordered_sum(exponent * per_doubling.high, lead * per_unit.high);
  const Value low =
      multiply_add(lead, per_unit.low, multiply_add(exponent, per_doubling.low, sum.low));
  const Value rest = multiply_add(opaque(f - lead) + log_tail(f), x.like(log_of_e.high), low);
  return with_special_values(x, 0, sum.high + opaque(rest));
}

// log1p(usual), or log(2 size) for a size so large that the two are the same.
Value log1p_or_log_of_twice(Value usual, Value size) {
  const Value huge = size > 1 / limits(size).epsilon;
  const Value logarithm = opaque(scalar::log1p(select(huge, size, usual)));
  return select(huge, logarithm + std::numbers::ln2, logarithm);
}

}  // namespace

Pair precise_log(Value x) {
  constexpr PreciseNumber one_third{1.0 / 3, 1.850371707708594e-17};
  const auto [f, exponent] = near_one(x);
  const Pair divisor = exact_ordered_sum(x.like(2), f);
  const Value inverse = opaque(rough_quotient(x.like(1), divisor.high));
  const Value s = opaque(f * inverse);
  const Pair undone = divisor * s;
  const Value s_error = opaque(opaque(f - undone.high) - undone.low) * inverse;

  // atanh(s + e) = s + s^3 / 3 + s^5 P(s^2) + e / (1 - s^2).
  const Pair square = exact_product(s, s);
  const Pair cube = square * s;
  const Pair third = cube * pair_like(x, one_third);
  const Value slope = multiply_add(square.high, square.high, square.high) + 1;
  const Value rest =
      multiply_add(cube.high * square.high, polynomial(square.high, precise_atanh_terms),
                   opaque(multiply_add(s_error, slope, third.low)));
  const Pair half = exact_ordered_sum(s, third.high);

  const auto pieces = log_two_pieces.like(x);
  const Pair sum = exact_ordered_sum(exponent * pieces[0], half.high * 2);
  const Value low = multiply_add(exponent, x.like(pieces[1]), sum.low);
  return exact_ordered_sum(sum.high, opaque(multiply_add(half.low + rest, x.like(2), low)));
}

Value log(Value x) {
  const NearOne parts = near_one(x);
  return with_special_values(x, 0, natural_log(parts, log_tail(parts.offset)));
}

Value log2(Value x) {
  return log_in_base(x, {std::numbers::log2e, 2.0355273740931033e-17}, {1, 0});
}

Value log10(Value x) {
  return log_in_base(x, {std::numbers::log10e, 1.098319650216765e-17},
                     {0.3010299956639812, -2.8037281277851704e-18});
}

Value log1p(Value x) {
  const Pair sum = exact_ordered_sum(x.like(1), x);
  NearOne parts = near_one(sum.high);
  const Value unscaled = parts.exponent == 0;
  parts.offset = select(unscaled, x, parts.offset);
  const Value tail =
      log_tail(parts.offset) + select(unscaled, 0, rough_quotient(sum.low, sum.high));
  return with_special_values(x, -1, copysign(natural_log(parts, tail), x));
}

Value asinh(Value x) {
  const Value size = abs(x);
  const Value square = size * size;
  const Value usual = size + rough_quotient(square, opaque(sqrt(square + 1)) + 1);
  return copysign(log1p_or_log_of_twice(usual, size), x);
}

Value acosh(Value x) {
  const Value excess = opaque(x - 1);
  const Value usual = excess + sqrt(multiply_add(excess, excess, opaque(excess + excess)));
  return select(x < 1, not_a_number, log1p_or_log_of_twice(usual, x));
}

Value atanh(Value x) {
  const Value size = abs(x);
  const Value twice = opaque(size + size);
  const Value result =
      opaque(scalar::log1p(twice + opaque(rough_quotient(twice * size, 1 - size)))) * 0.5;
  return select(size > 1, not_a_number, copysign(result, x));
}

}  // namespace trine::detail::scalar::portable
