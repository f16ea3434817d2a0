// Roots, exponentials, logarithms and the circular and hyperbolic functions.
#include "scalar/math.hpp"
#include "scalar/ops.hpp"

namespace trine::detail::scalar::ops {

#define TRINE_REAL_OR_COMPLEX(function)                                                     \
  Element function(const Element& x) {                                                      \
    return real_or_complex([](const auto& number) { return scalar::function(number); }, x); \
  }
TRINE_REAL_OR_COMPLEX(sqrt)
TRINE_COMPLEX_MATH(TRINE_REAL_OR_COMPLEX)
#undef TRINE_REAL_OR_COMPLEX

Element rsqrt(const Element& x) {
  // A driver would merge the two steps into an estimate.
  if (!is_complex(x.dtype)) return {x.dtype, 1 / opaque(sqrt(x.real))};
  return as_element(x.dtype, one_over(sqrt(as_complex(x))));
}

Element cbrt(const Element& x) { return {x.dtype, cbrt(x.real)}; }
Element atan2(const Element& a, const Element& b) { return {a.dtype, atan2(a.real, b.real)}; }
Element hypot(const Element& a, const Element& b) { return {a.dtype, hypot(a.real, b.real)}; }

Element logaddexp(const Element& a, const Element& b) {
  // Equal infinities have no difference.
  const Value gap = select(a.real == b.real, 0, abs(a.real - b.real));
  return {a.dtype, max(a.real, b.real) + log1p(exp(-gap))};
}

}  // namespace trine::detail::scalar::ops
