// Comparisons, choices, tests and bit operations.
#include "scalar/floats.hpp"
#include "scalar/math.hpp"
#include "scalar/ops.hpp"

namespace trine::detail::scalar::ops {

namespace {

Element truth(Value condition) { return {bool_, condition}; }

// Whether the test holds for some part; it never does for a bool or an integer.
Element any_part(const Element& x, Value (*test)(Value)) {
  if (is_complex(x.dtype)) return truth(test(x.real) | test(x.imag));
  if (is_floating(x.dtype)) return truth(test(x.real));
  return truth(x.real.builder().constant(Type::boolean, false));
}

// By real part, then by imaginary part. Nothing is ordered against a NaN in any part.
Element complex_order(const Element& a, const Element& b, Value imag_in_order) {
  const Value unordered = is_nan(a.imag) | is_nan(b.imag);
  return truth(((a.real < b.real) & !unordered) | ((a.real == b.real) & imag_in_order));
}

Element first_if_nan_or(const Element& keeps_first, const Element& a, const Element& b) {
  return where(logical_or(isnan(a), keeps_first), a, b);
}

// As an unsigned number, a negative count is too large.
Value shifts_all_out(Value count) { return to_bits(count) >= bit_width(count.type()); }

}  // namespace

Element isnan(const Element& x) { return any_part(x, is_nan); }
Element isinf(const Element& x) { return any_part(x, is_inf); }

Element isfinite(const Element& x) {
  if (is_complex(x.dtype)) return truth(is_finite(x.real) & is_finite(x.imag));
  if (is_floating(x.dtype)) return truth(is_finite(x.real));
  return truth(x.real.builder().constant(Type::boolean, true));
}

Element signbit(const Element& x) {
  if (is_floating(x.dtype)) return truth(sign_bit(x.real));
  if (is_signed_integer(x.dtype)) return truth(x.real < 0);
  return truth(x.real.builder().constant(Type::boolean, false));
}

Element equal(const Element& a, const Element& b) {
  return truth(is_complex(a.dtype) ? (a.real == b.real) & (a.imag == b.imag) : a.real == b.real);
}

Element not_equal(const Element& a, const Element& b) {
  return truth(is_complex(a.dtype) ? (a.real != b.real) | (a.imag != b.imag) : a.real != b.real);
}

Element less(const Element& a, const Element& b) {
  return is_complex(a.dtype) ? complex_order(a, b, a.imag < b.imag) : truth(a.real < b.real);
}

Element less_equal(const Element& a, const Element& b) {
  return is_complex(a.dtype) ? complex_order(a, b, a.imag <= b.imag) : truth(a.real <= b.real);
}

Element greater(const Element& a, const Element& b) { return less(b, a); }
Element greater_equal(const Element& a, const Element& b) { return less_equal(b, a); }

Element where(const Element& a, const Element& b, const Element& c) {
  return real_or_complex([&](auto yes, auto no) { return select(a.real, yes, no); }, b, c);
}

Element maximum(const Element& a, const Element& b) {
  if (a.dtype == bool_) return logical_or(a, b);
  if (is_complex(a.dtype)) return first_if_nan_or(greater_equal(a, b), a, b);
  return {a.dtype, is_floating(a.dtype) ? maximum(a.real, b.real) : max(a.real, b.real)};
}

Element minimum(const Element& a, const Element& b) {
  if (a.dtype == bool_) return logical_and(a, b);
  if (is_complex(a.dtype)) return first_if_nan_or(less_equal(a, b), a, b);
  return {a.dtype, is_floating(a.dtype) ? minimum(a.real, b.real) : min(a.real, b.real)};
}

Element logical_not(const Element& x) { return bitwise_invert(x); }
Element logical_and(const Element& a, const Element& b) { return bitwise_and(a, b); }
Element logical_or(const Element& a, const Element& b) { return bitwise_or(a, b); }
Element logical_xor(const Element& a, const Element& b) { return bitwise_xor(a, b); }

Element bitwise_invert(const Element& x) { return {x.dtype, ~x.real}; }
Element bitwise_and(const Element& a, const Element& b) { return {a.dtype, a.real & b.real}; }
Element bitwise_or(const Element& a, const Element& b) { return {a.dtype, a.real | b.real}; }
Element bitwise_xor(const Element& a, const Element& b) { return {a.dtype, a.real ^ b.real}; }

Element bitwise_left_shift(const Element& a, const Element& b) {
  const int last = bit_width(a.real.type()) - 1;
  return {a.dtype, select(shifts_all_out(b.real), 0, a.real << (b.real & last))};
}

Element bitwise_right_shift(const Element& a, const Element& b) {
  const int last = bit_width(a.real.type()) - 1;
  const Value shifted = a.real >> bitcast(min(to_bits(b.real), last), a.real.type());
  if (is_signed_integer(a.dtype)) return {a.dtype, shifted};
  return {a.dtype, select(shifts_all_out(b.real), 0, shifted)};
}

}  // namespace trine::detail::scalar::ops
