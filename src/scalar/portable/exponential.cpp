// exp and the functions that are made from it.
#include <numbers>

#include "scalar/portable/coefficients.hpp"
#include "scalar/portable/portable.hpp"

namespace trine::detail::scalar::portable {

namespace {

// NaN becomes some number.
Value limit(Value x, double lowest, double highest) { return min(max(x, lowest), highest); }

// exp(magnitude) / 2, which is finite for a little longer than exp is.
Value half_exp(Value magnitude) {
  const Exponential power = exponential(min(magnitude, exp_reach(magnitude)));
  return opaque(scale(power.fraction(), power.exponent - 1));
}

// (1 + 2 x) exp(x^2) erfc(x) - 1, which stays between 0 and 0.3 (Shepherd and Laframboise,
// Mathematics of Computation 36, 1981).
Value erfc_shape(Value x) {
  const Value t = rough_quotient(x, x + 3);
  return t * polynomial(t - 0.5, erfc_terms);
}

}  // namespace

// Cody and Waite's reduction ("Software Manual for the Elementary Functions", 1980).
Exponential exponential(Value x, Value correction) {
  const auto pieces = log_two_pieces.like(x);
  const Value count = round(x * std::numbers::log2e);
  const Value head = opaque(multiply_add(count, x.like(-pieces[0]), x));
  const Value second_piece = x.like(-pieces[1]);
  const Value low =
      correction.is_set() ? multiply_add(count, second_piece, correction) : count * second_piece;
  const Value rest = head + low;
  const Value tail = multiply_add(rest * rest, polynomial(rest, exp_terms), low);
  return {head, tail, convert(count, Type::i32)};
}

Value exp(Value x) {
  const Exponential power = exponential(limit(x, -exp_reach(x), exp_reach(x)));
  return keep_nan(x, scale(power.fraction(), power.exponent));
}

Value exp2(Value x) {
  const double reach = exp_reach(x) * std::numbers::log2e;
  const Value bounded = limit(x, -reach, reach);
  const Value count = round(bounded);
  const Value rest = opaque(bounded - count) * std::numbers::ln2;
  const Value less_one = opaque(multiply_add(rest * rest, polynomial(rest, exp_terms), rest));
  return keep_nan(x, scale(less_one + 1, convert(count, Type::i32)));
}

Value expm1(Value x) {
  const Exponential power = exponential(limit(x, -40, by_width(x, 89, 710)));
  const Value less_one = power.less_one();
  // The whole power of two may overflow where the result does not.
  const Value half = power_of_two(power.exponent - 1, x.type());
  const Value scaled = opaque(multiply_add(half, less_one, opaque(half - 0.5))) * 2;
  return keep_nan(x, copysign(select(power.exponent == 0, less_one, scaled), x));
}

Value sinh(Value x) {
  const Value size = abs(x);
  const Value half = half_exp(size);
  const Value result = select(size < 1, size + odd_tail(size, sinh_terms),
                              half - rough_quotient(x.like(0.25), half));
  return keep_nan(x, copysign(result, x));
}

Value cosh(Value x) {
  const Value half = half_exp(abs(x));
  return keep_nan(x, half + rough_quotient(x.like(0.25), half));
}

Value tanh(Value x) {
  constexpr double saturated = 20;
  const Value size = min(abs(x), saturated);
  const Exponential power = exponential(size + size);
  const Value unit = power_of_two(power.exponent, x.type());
  const Value large = 1 - rough_quotient(x.like(2), multiply_add(unit, power.less_one(), unit + 1));
  return keep_nan(x, copysign(select(size < 0.75, size + odd_tail(size, tanh_terms), large), x));
}

// The result is a reciprocal times three factors near 1, whose small parts are combined first.
Value erfc(Value x) {
  const Value size = min(abs(x), by_width(x, 11, 28));
  const Value shape = erfc_shape(size);

  const Value twice = size + size;
  const Value inverse = opaque(rough_quotient(x.like(1), twice + 1));
  const Pair product = exact_product(inverse, twice);
  const Pair one_less = exact_ordered_sum(x.like(1), -inverse);
  const Value shortfall = opaque(one_less.high - product.high) + opaque(one_less.low - product.low);

  const Pair square = exact_product(size, size);
  const Exponential power = exponential(-square.high, -square.low);
  const auto compound = [](Value a, Value b) { return opaque(a + opaque(multiply_add(a, b, b))); };
  const Value excess = compound(power.less_one(), compound(shape, shortfall));
  const Value upper = scale(opaque(multiply_add(inverse, excess, inverse)), power.exponent);
  return keep_nan(x, select(x < 0, 2 - upper, upper));
}

// The exponential is taken of x^2 / 2 in two parts, the larger being exact: it would magnify the
// rounding of that, or of x / sqrt(2), by x^2.
Value normal_tail(Value x) {
  const Value size = min(x, by_width(x, 14.5, 39.0));
  const Value lead = shorten(size, (limits(x).mantissa_bits + 1) / 2);
  const Value half_lead = lead * -0.5;
  const Exponential power =
      exponential(half_lead * lead, (lead - size) * multiply_add(size, x.like(0.5), -half_lead));
  const Value shape = erfc_shape(size * (std::numbers::sqrt2 / 2));
  const Value fraction = power.fraction();
  const Value divisor = multiply_add(size, x.like(2 * std::numbers::sqrt2), x.like(2));
  return scale(rough_quotient(multiply_add(fraction, shape, fraction), divisor), power.exponent);
}

}  // namespace trine::detail::scalar::portable
