// Powers and roots.
#include <cmath>

#include "scalar/portable/coefficients.hpp"
#include "scalar/portable/portable.hpp"

namespace trine::detail::scalar::portable {

namespace {

// For a positive finite base. Before its last rounding the result is within about a quarter of an
// ulp, unless it is near the ends of the range, so a power that the type can hold comes out exact.
Value positive_power(Value base, Value exponent) {
  // Past this exponent, every base but 1 overflows or underflows.
  const double decisive = 4096 / limits(base).epsilon;
  const Pair product = precise_log(base) * min(max(exponent, -decisive), decisive);
  const double reach = exp_reach(base);
  const Exponential power = exponential(min(max(product.high, -reach), reach),
                                        select(abs(product.high) < reach, product.low, 0));
  const Pair lead = exact_ordered_sum(base.like(1), power.head);
  return scale(opaque(lead.high + opaque(lead.low + power.tail)), power.exponent);
}

}  // namespace

Value pow(Value a, Value b) {
  const Value size = abs(a);
  const Value ordinary = is_finite_and_nonzero(size);
  const Value extreme = select((size == 0) ^ (b < 0), 0, a.like(infinity));
  const Value magnitude = select(ordinary, positive_power(size, b), extreme);

  const Value whole = trunc(b) == b;
  const Value half = b * 0.5;
  const Value odd = whole & (trunc(half) != half);
  const Value undefined = is_nan(a) | is_nan(b) | (ordinary & (a < 0) & !whole);
  const Value result =
      select(undefined, not_a_number, select(odd, flip_sign(magnitude, a), magnitude));
  return select((b == 0) | (a == 1), 1, result);
}

// A first guess with a third of the bits has an exact cube. The binomial series of (1 + d)^(1/3)
// then gives the rest, within 0.51 ulp.
Value cbrt(Value x) {
  const Value size = abs(x);
  const Decomposed parts = decompose(size);
  const Value third =
      convert(floor((convert(parts.exponent, Type::f32) + 0.5) * (1.0 / 3)), Type::i32);
  const Value spare = parts.exponent - third * 3;
  const Value spare_root =
      select(spare == 0, 1, select(spare == 1, std::cbrt(2.0), x.like(std::cbrt(4.0))));
  const Value guess = shorten(polynomial(parts.fraction, cbrt_terms) * spare_root,
                              (limits(x).mantissa_bits + 1) / 3);
  const Value cube = opaque(guess * guess * guess);
  const Value d =
      rough_quotient(opaque(parts.fraction * power_of_two(spare, x.type()) - cube), cube);
  static constexpr std::array binomial{1.0 / 3, -1.0 / 9, 5.0 / 81};
  const Value root = opaque(guess + opaque(guess * d * polynomial(d, {binomial, binomial})));
  return select(is_finite_and_nonzero(size), copysign(root * power_of_two(third, x.type()), x), x);
}

Value hypot(Value a, Value b) {
  const Scaling scaling = scaling_for_squares(max(abs(a), abs(b)));
  const Value x = opaque(a * scaling.factor);
  const Value y = opaque(b * scaling.factor);
  const Value length = opaque(sqrt(multiply_add(x, x, y * y))) * scaling.inverse;
  return select(is_inf(a) | is_inf(b), infinity, length);
}

}  // namespace trine::detail::scalar::portable
