// The maths of each row of op_table.inc. The operands have one dtype, which the row's Domain and
// Promotion allow. `apply` rounds or wraps a narrow result, so these functions do not.
#pragma once

#include "scalar/complex.hpp"
#include "scalar/element.hpp"

namespace trine::detail::scalar::ops {

#define TRINE_PARAMETERS_1 const Element& x
#define TRINE_PARAMETERS_2 const Element &a, const Element &b
#define TRINE_PARAMETERS_3 const Element &a, const Element &b, const Element &c
#define TRINE_PARAMETERS_6 std::span<const Element> x
#define TRINE_OP(name, arity, ...) Element name(TRINE_PARAMETERS_##arity);
#include "scalar/op_table.inc"
#undef TRINE_PARAMETERS_1
#undef TRINE_PARAMETERS_2
#undef TRINE_PARAMETERS_3
#undef TRINE_PARAMETERS_6

inline Complex as_complex(const Element& x) { return {x.real, x.imag}; }
inline Element as_element(DType dtype, const Complex& z) { return {dtype, z.real, z.imag}; }

/// `function` of the operands, which it gets as Values or as Complex numbers.
template <class Function, class... Rest>
Element real_or_complex(const Function& function, const Element& first, const Rest&... rest) {
  if (!is_complex(first.dtype)) return {first.dtype, function(first.real, rest.real...)};
  return as_element(first.dtype, function(as_complex(first), as_complex(rest)...));
}

}  // namespace trine::detail::scalar::ops
