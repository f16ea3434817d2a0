// The operations whose results are exact or rounded once.
#include <cstdint>

#include "scalar/portable/portable.hpp"

namespace trine::detail::scalar::portable {

namespace {

// Boldo and Melquiond, "Emulation of FMA and correctly rounded sums" (2008). It needs numbers far
// from overflow and underflow.
Value moderate_fma(Value a, Value b, Value c) {
  const Pair product = exact_product(a, b);
  const Pair sum = exact_sum(c, product.high);
  return opaque(sum.high + round_to_odd(exact_sum(sum.low, product.low)));
}

}  // namespace

Value maximum(Value a, Value b) { return select((a > b) | is_nan(a), a, b); }
Value minimum(Value a, Value b) { return select((a < b) | is_nan(a), a, b); }

// Long division of the significands. A float estimates each group of quotient bits, and wrapping
// integers then give the exact remainder, of either sign.
Value fmod(Value a, Value b) {
  const FloatLimits format = limits(a);
  const Type integer = signed_type(a);
  const Value divides = (abs(a) >= abs(b)) & is_finite(a) & (abs(b) > 0);
  const Decomposed top = decompose(abs(a));
  const Decomposed bottom = decompose(abs(b));
  const Value whole_divisor = bottom.fraction * (1 / format.epsilon);
  const Value divisor = convert(whole_divisor, integer);
  const Value inverse = opaque(rough_quotient(a.like(1), whole_divisor));

  const int group = format.mantissa_bits - 4;
  const auto step = [&](const Values& state) -> Values {
    const Value bits = min(state[1], group);
    const Value quotient =
        round(convert(state[0], a.type()) * inverse * power_of_two(bits, a.type()));
    return {(state[0] << convert(bits, integer)) - convert(quotient, integer) * divisor,
            state[1] - bits};
  };
  const Values first = step({convert(top.fraction * (1 / format.epsilon), integer),
                             select(divides, top.exponent - bottom.exponent, 0)});
  const auto most_steps =
      static_cast<std::uint32_t>((2 * format.bias + format.mantissa_bits) / group);
  const Value rest = a.builder().loop(
      first, most_steps, [](const Values& state) { return state[1] > 0; }, step)[0];

  const Value fraction = convert(select(rest < 0, rest + divisor, rest), a.type()) * format.epsilon;
  const Value result = copysign(scale(opaque(fraction), bottom.exponent), a);
  return select(divides, result, select(abs(a) < abs(b), a, not_a_number));
}

// A subnormal result is rounded twice.
Value fma(Value a, Value b, Value c) {
  const FloatLimits format = limits(a);
  const Decomposed x = decompose(abs(a));
  const Decomposed y = decompose(abs(b));
  const Decomposed z = decompose(abs(c));
  const Value exponent = x.exponent + y.exponent;
  const Value gap = z.exponent - exponent;
  // Far above the product, c is the result. Far below it, only its sign counts.
  const int far_above = format.mantissa_bits + 5;
  const int far_below = -2 * format.mantissa_bits - 4;
  const Value addend = z.fraction * power_of_two(min(max(gap, far_below), far_above), a.type());
  const Value sum =
      moderate_fma(copysign(x.fraction, a), copysign(y.fraction, b), copysign(addend, c));
  const Value usual = scale(sum, max(exponent, 2 - 2 * format.bias));

  const Value product = opaque(a * b);
  const Value result = select(c == 0, product, select((gap < far_above) & is_finite(c), usual, c));
  return select(is_finite_and_nonzero(a) & is_finite_and_nonzero(b), result, product + c);
}

}  // namespace trine::detail::scalar::portable
