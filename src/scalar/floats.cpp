#include "scalar/floats.hpp"

#include <bit>
#include <cmath>
#include <cstdint>

namespace trine::detail::scalar {

namespace {

template <class T>
constexpr FloatLimits limits_of() {
  using Limits = std::numeric_limits<T>;
  return {Limits::digits - 1, Limits::max_exponent - 1, Limits::epsilon(), Limits::min(),
          Limits::max()};
}

std::uint64_t sign_mask(Value x) { return std::uint64_t{1} << (bit_width(x.type()) - 1); }

// Two halves, each short enough that a product of two of them is exact.
Pair split(Value x) {
  const Value high = shorten(x, (limits(x).mantissa_bits + 1) / 2);
  return {high, opaque(x - high)};
}

}  // namespace

FloatLimits limits(Value x) { return by_width(x, limits_of<float>(), limits_of<double>()); }

Value sign_bit(Value x) { return bitcast(x, signed_type(x)) < 0; }
Value is_inf(Value x) { return abs(x) == infinity; }
Value is_finite(Value x) { return abs(x) < infinity; }
Value is_finite_and_nonzero(Value x) { return (abs(x) > 0) & is_finite(x); }

Value copysign(Value magnitude, Value sign) {
  const std::uint64_t mask = sign_mask(sign);
  return bitcast((to_bits(magnitude) & ~mask) | (to_bits(sign) & mask), sign.type());
}

Value flip_sign(Value x, Value sign) {
  return bitcast(to_bits(x) ^ (to_bits(sign) & sign_mask(sign)), x.type());
}

Value power_of_two(Value exponent, Type type) {
  const bool wide = type == Type::f64;
  const FloatLimits format = wide ? limits_of<double>() : limits_of<float>();
  const Value biased = convert(exponent + format.bias, wide ? Type::i64 : Type::i32);
  return bitcast(biased << format.mantissa_bits, type);
}

Value scale(Value x, Value exponent) {
  const Value half = exponent >> 1;
  return opaque(x * power_of_two(half, x.type())) * power_of_two(exponent - half, x.type());
}

Decomposed decompose(Value x, double lowest) {
  const FloatLimits format = limits(x);
  const Value subnormal = x < format.smallest_normal;
  const Value bits = bitcast(select(subnormal, x * (1 / format.epsilon), x), signed_type(x));
  const std::int64_t origin =
      by_width<std::int64_t>(x, std::bit_cast<std::int32_t>(static_cast<float>(lowest)),
                             std::bit_cast<std::int64_t>(lowest));
  const Value steps = (bits - origin) >> format.mantissa_bits;
  const Value exponent = convert(steps, Type::i32);
  return {bitcast(bits - (steps << format.mantissa_bits), x.type()),
          select(subnormal, exponent - format.mantissa_bits, exponent)};
}

Value shorten(Value x, int bits) {
  const std::uint64_t unit = std::uint64_t{1} << (limits(x).mantissa_bits + 1 - bits);
  return bitcast((to_bits(x) + unit / 2) & ~(unit - 1), x.type());
}

Scaling scaling_for_squares(Value magnitude) {
  const int shift = limits(magnitude).bias * 3 / 4;
  const Value large = magnitude > std::ldexp(1.0, shift / 2);
  const Value small = magnitude < std::ldexp(1.0, -shift / 2);
  const auto choose = [&](double if_large, double if_small, double otherwise) {
    return select(large, if_large, select(small, if_small, magnitude.like(otherwise)));
  };
  const double up = std::ldexp(1.0, shift);
  return {choose(1 / up, up, 1), choose(up, 1 / up, 1), choose(shift, -shift, 0)};
}

Value polynomial(Value x, const Constants& coefficients) {
  const std::span<const double> terms = coefficients.like(x);
  Value sum = x.like(terms.back());
  for (std::size_t i = terms.size() - 1; i-- > 0;) sum = multiply_add(sum, x, x.like(terms[i]));
  return sum;
}

Pair pair_like(Value x, PreciseNumber number) {
  const double rounded = by_width<double>(x, static_cast<float>(number.high), number.high);
  return {x.like(rounded), x.like((number.high - rounded) + number.low)};
}

Pair exact_sum(Value a, Value b) {
  const Value sum = opaque(a + b);
  const Value b_part = opaque(sum - a);
  const Value a_part = opaque(sum - b_part);
  return {sum, opaque(a - a_part) + opaque(b - b_part)};
}

Pair exact_ordered_sum(Value a, Value b) {
  const Value sum = opaque(a + b);
  return {sum, opaque(b - opaque(sum - a))};
}

Pair exact_product(Value a, Value b) {
  const Value product = opaque(a * b);
  if (a.builder().has(Opcode::fma, a.type())) {
    return {product, emit_uniform(Opcode::fma, {a, b, -product})};
  }
  const Pair x = split(a);
  const Pair y = a.id() == b.id() ? x : split(b);
  Value error = opaque(multiply_add(x.high, y.high, -product));
  error = opaque(multiply_add(x.high, y.low, error));
  error = opaque(multiply_add(x.low, y.high, error));
  return {product, opaque(multiply_add(x.low, y.low, error))};
}

Pair operator*(const Pair& a, Value b) {
  const Pair product = exact_product(a.high, b);
  return {product.high, opaque(multiply_add(a.low, b, product.low))};
}

Pair operator*(const Pair& a, const Pair& b) {
  const Pair product = a * b.high;
  return {product.high, opaque(multiply_add(a.high, b.low, product.low))};
}

Value round_to_odd(const Pair& sum) {
  const Value bits = to_bits(sum.high);
  const Value overshot = sign_bit(sum.high) ^ sign_bit(sum.low);
  const Value odd = select(overshot, bits - 1, bits) | 1;
  return select(abs(sum.low) > 0, bitcast(odd, sum.high.type()), sum.high);
}

}  // namespace trine::detail::scalar
