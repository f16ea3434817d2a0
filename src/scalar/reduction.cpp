// The identity and the combining step of each Reduction.
#include <cstdint>

#include "scalar/element.hpp"
#include "scalar/floats.hpp"
#include "scalar/ops.hpp"

namespace trine::detail::scalar {

namespace {

Value extreme(Builder& builder, Type type, bool highest) {
  if (is_float(type)) return builder.constant(type, highest ? infinity : -infinity);
  const int unused_bits = 64 - bit_width(type) + (is_signed(type) ? 1 : 0);
  const std::uint64_t largest = ~std::uint64_t{0} >> unused_bits;
  return builder.constant_bits(type, highest ? largest : ~largest);
}

Accumulator combine_positions(bool seeks_largest, const Accumulator& a, const Accumulator& b) {
  const Value earlier = a.position < b.position;
  const Value better = (seeks_largest ? ops::greater : ops::less)(a.value, b.value).real;
  Value keep = better | (ops::equal(a.value, b.value).real & earlier);
  if (is_float(a.value.real.type())) {
    keep = keep | (ops::isnan(a.value).real & (earlier | !ops::isnan(b.value).real));
  }
  return {ops::where({bool_, keep}, a.value, b.value), select(keep, a.position, b.position)};
}

}  // namespace

Accumulator identity(Builder& builder, Reduction reduction, DType dtype, Type position) {
  const Type type = register_type(dtype);
  Accumulator state{.value = {.dtype = dtype, .real = {}}};
  if (reduction == Reduction::sum || reduction == Reduction::prod) {
    state.value.real = builder.constant(type, reduction == Reduction::prod ? 1 : 0);
    if (is_complex(dtype)) state.value.imag = builder.constant(type, 0);
    return state;
  }
  const bool highest = reduction == Reduction::min || reduction == Reduction::argmin;
  state.value.real = extreme(builder, type, highest);
  if (is_complex(dtype)) state.value.imag = state.value.real;
  if (takes_position(reduction)) state.position = extreme(builder, position, true);
  return state;
}

Accumulator combine(Reduction reduction, const Accumulator& a, const Accumulator& b) {
  switch (reduction) {
    case Reduction::sum: return {ops::add(a.value, b.value)};
    case Reduction::prod: return {ops::multiply(a.value, b.value)};
    case Reduction::max: return {ops::maximum(a.value, b.value)};
    case Reduction::min: return {ops::minimum(a.value, b.value)};
    default: return combine_positions(reduction == Reduction::argmax, a, b);
  }
}

}  // namespace trine::detail::scalar
