#include "scalar/math.hpp"

namespace trine::detail::scalar {

#define TRINE_DEFINE_UNARY(function) \
  Value function(Value x) { return emit_uniform(Opcode::function, {x}); }
TRINE_UNARY_MATH(TRINE_DEFINE_UNARY)
#define TRINE_DEFINE_BINARY(function) \
  Value function(Value a, Value b) { return emit_uniform(Opcode::function, {a, b}); }
TRINE_DEFINE_BINARY(atan2)
TRINE_DEFINE_BINARY(hypot)
TRINE_DEFINE_BINARY(pow)
TRINE_DEFINE_BINARY(fmod)

Value maximum(Value a, Value b) {
  if (a.builder().has(Opcode::maximum, a.type())) return emit_uniform(Opcode::maximum, {a, b});
  return select((a > b) | is_nan(a), a, b);
}
Value minimum(Value a, Value b) {
  if (a.builder().has(Opcode::minimum, a.type())) return emit_uniform(Opcode::minimum, {a, b});
  return select((a < b) | is_nan(a), a, b);
}
Value fma(Value a, Value b, Value c) { return emit_uniform(Opcode::fma, {a, b, c}); }

}  // namespace trine::detail::scalar
