// Arithmetic, rounding and the parts of complex numbers.
#include <functional>
#include <numbers>

#include "scalar/floats.hpp"
#include "scalar/math.hpp"
#include "scalar/narrow.hpp"
#include "scalar/ops.hpp"

namespace trine::detail::scalar::ops {

namespace {

struct Division {
  Value quotient;
  Value remainder;
};

// The hardware traps on a divisor of 0, and of -1 under the minimum, so neither reaches it.
Division divide_integers(Value a, Value b) {
  const Value by_zero = b == 0;
  const Value special = is_signed(a.type()) ? by_zero | (b == -1) : by_zero;
  const Value divisor = select(special, 1, b);
  Value quotient = a / divisor;
  Value rest = a - quotient * divisor;
  if (is_signed(a.type())) {
    const Value rounded_up = (rest != 0) & ((rest ^ b) < 0);
    quotient = select(rounded_up, quotient - 1, quotient);
    rest = select(rounded_up, rest + b, rest);
  }
  return {select(special, a * b, quotient), rest};
}

// Whether fmod's result has the wrong sign for a division that rounds down.
Value opposes(Value rest, Value divisor) { return (rest != 0) & ((rest < 0) ^ (divisor < 0)); }

Value integer_power(Value base, Value exponent) {
  Builder& builder = base.builder();
  if (is_signed(exponent.type())) builder.fault(exponent < 0, Fault::negative_integer_power);
  return builder.loop(
      {base.like(1), base, exponent}, static_cast<std::uint32_t>(bit_width(base.type())),
      [](const Values& state) { return state[2] > 0; },
      [](const Values& state) -> Values {
        const Value product = select((state[2] & 1) != 0, state[0] * state[1], state[0]);
        return {product, state[1] * state[1], state[2] >> 1};
      })[0];
}

// The product of two narrow floats is exact in a wider one, and a sum that is rounded to odd may be
// rounded again.
Value narrow_fma(Value a, Value b, Value c, DType dtype) {
  if (dtype != bfloat16) return round_to_odd(exact_sum(a * b, c));
  if (a.builder().target().has_64_bits) {
    const Value product = convert(a, Type::f64) * convert(b, Type::f64);
    return shorten_to_odd(round_to_odd(exact_sum(product, convert(c, Type::f64))));
  }
  // The product may overflow where the sum does not.
  const Value product = opaque(a * b);
  const Value finite_factors = is_finite(a) & is_finite(b);
  const Value factor = select(is_inf(product) & finite_factors, 0.25, a.like(1));
  const Value sum = round_to_odd(exact_sum(opaque(a * factor) * b, c * factor));
  const Value only_product = (c == 0) & (a != 0) & (b != 0);
  return select(is_inf(c) & finite_factors, c, select(only_product, product, sum / factor));
}

Element to_whole_number(const Element& x, Value (*function)(Value)) {
  if (!is_float(x.real.type())) return x;
  return {x.dtype, function(x.real), is_complex(x.dtype) ? function(x.imag) : Value()};
}

}  // namespace

Element cast(const Element& x) { return x; }
Element positive(const Element& x) { return x; }

Element negative(const Element& x) {
  if (is_unsigned_integer(x.dtype)) return {x.dtype, 0 - x.real};
  return real_or_complex(std::negate(), x);
}

Element abs(const Element& x) {
  if (x.dtype == bool_) return x;
  return {real_dtype(x.dtype), is_complex(x.dtype) ? abs(as_complex(x)) : abs(x.real)};
}

Element sign(const Element& x) {
  if (is_complex(x.dtype)) return as_element(x.dtype, sign(as_complex(x)));
  const Value v = x.real;
  if (is_unsigned_integer(x.dtype)) return {x.dtype, min(v, 1)};
  if (is_signed_integer(x.dtype)) return {x.dtype, max(min(v, 1), -1)};
  return {x.dtype, select(v > 0, 1, select(v < 0, -1, abs(v)))};
}

Element square(const Element& x) { return multiply(x, x); }

Element reciprocal(const Element& x) {
  if (is_integer(x.dtype)) return {x.dtype, select(abs(x.real) == 1, x.real, 0)};
  if (is_floating(x.dtype)) return {x.dtype, 1 / x.real};
  return as_element(x.dtype, reciprocal(as_complex(x)));
}

Element floor(const Element& x) { return to_whole_number(x, scalar::floor); }
Element ceil(const Element& x) { return to_whole_number(x, scalar::ceil); }
Element round(const Element& x) { return to_whole_number(x, scalar::round); }
Element trunc(const Element& x) { return to_whole_number(x, scalar::trunc); }

Element conj(const Element& x) {
  return is_complex(x.dtype) ? Element{x.dtype, x.real, -x.imag} : x;
}

Element real(const Element& x) { return {real_dtype(x.dtype), x.real}; }

Element imag(const Element& x) {
  return {real_dtype(x.dtype), is_complex(x.dtype) ? x.imag : x.real.like(0)};
}

Element angle(const Element& x) {
  if (is_complex(x.dtype)) return {real_dtype(x.dtype), arg(as_complex(x))};
  const Value turn = select(sign_bit(x.real), std::numbers::pi, x.real.like(0));
  return {x.dtype, select(is_nan(x.real), x.real, turn)};
}

Element make_complex(const Element& a, const Element& b) {
  return {a.dtype == float32 ? complex64 : complex128, a.real, b.real};
}

Element add(const Element& a, const Element& b) {
  return a.dtype == bool_ ? logical_or(a, b) : real_or_complex(std::plus(), a, b);
}

Element subtract(const Element& a, const Element& b) { return real_or_complex(std::minus(), a, b); }

Element multiply(const Element& a, const Element& b) {
  return a.dtype == bool_ ? logical_and(a, b) : real_or_complex(std::multiplies(), a, b);
}

Element divide(const Element& a, const Element& b) { return real_or_complex(std::divides(), a, b); }

// Floats follow Python's divmod, so that the quotient agrees with the remainder. With an infinite
// operand they follow the Array API standard instead, and give floor(a / b).
Element floor_divide(const Element& a, const Element& b) {
  if (is_integer(a.dtype)) return {a.dtype, divide_integers(a.real, b.real).quotient};
  const Value rest = fmod(a.real, b.real);
  const Value truncated = opaque(a.real - rest) / b.real;
  const Value near_whole = select(opposes(rest, b.real), truncated - 1, truncated);
  const Value below = floor(near_whole);
  const Value whole = select(near_whole - below > 0.5, below + 1, below);
  const Value ratio = a.real / b.real;
  const Value is_ratio = (b.real == 0) | is_inf(a.real) | is_inf(b.real);
  return {a.dtype, select(is_ratio, ratio, copysign(whole, ratio))};
}

Element remainder(const Element& a, const Element& b) {
  if (is_integer(a.dtype)) return {a.dtype, divide_integers(a.real, b.real).remainder};
  const Value rest = fmod(a.real, b.real);
  return {a.dtype, copysign(select(opposes(rest, b.real), rest + b.real, rest), b.real)};
}

Element pow(const Element& a, const Element& b) {
  if (is_integer(a.dtype)) return {a.dtype, integer_power(a.real, b.real)};
  return real_or_complex(
      [](const auto& base, const auto& power) { return scalar::pow(base, power); }, a, b);
}

Element fma(const Element& a, const Element& b, const Element& c) {
  if (!is_floating(a.dtype)) return add(multiply(a, b), c);
  if (is_narrow_float(a.dtype)) return {a.dtype, narrow_fma(a.real, b.real, c.real, a.dtype)};
  return {a.dtype, fma(a.real, b.real, c.real)};
}

Element copysign(const Element& a, const Element& b) { return {a.dtype, copysign(a.real, b.real)}; }

Element nextafter(const Element& a, const Element& b) {
  const bool narrow = is_narrow_float(a.dtype);
  const Value from_zero = a.real == 0;
  const Value start = select(from_zero, copysign(a.real, b.real), a.real);
  const Value bits = narrow ? encode({a.dtype, start}) : to_bits(start);
  const Value outwards = from_zero | ((a.real < b.real) ^ (a.real < 0));
  const Value moved = select(outwards, bits + 1, bits - 1);
  const Value next = narrow ? decode(moved, a.dtype).real : bitcast(moved, start.type());
  const Value differ = (a.real < b.real) | (a.real > b.real);
  return {a.dtype, select(differ, next, select(is_nan(a.real), a.real, b.real))};
}

}  // namespace trine::detail::scalar::ops
