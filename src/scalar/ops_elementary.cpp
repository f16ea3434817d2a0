// Roots, exponentials, logarithms and the circular and hyperbolic functions.
#include "scalar/math.hpp"
#include "scalar/ops.hpp"

namespace trine::detail::scalar::ops {

#define TRINE_REAL_OR_COMPLEX(function) \
  Element function(const Element& x) { return {x.dtype, scalar::function(x.real)}; }
TRINE_REAL_OR_COMPLEX(sqrt)
TRINE_REAL_OR_COMPLEX(exp)
TRINE_REAL_OR_COMPLEX(exp2)
TRINE_REAL_OR_COMPLEX(expm1)
TRINE_REAL_OR_COMPLEX(log)
TRINE_REAL_OR_COMPLEX(log2)
TRINE_REAL_OR_COMPLEX(log10)
TRINE_REAL_OR_COMPLEX(log1p)
TRINE_REAL_OR_COMPLEX(sin)
TRINE_REAL_OR_COMPLEX(cos)
TRINE_REAL_OR_COMPLEX(tan)
TRINE_REAL_OR_COMPLEX(asin)
TRINE_REAL_OR_COMPLEX(acos)
TRINE_REAL_OR_COMPLEX(atan)
TRINE_REAL_OR_COMPLEX(sinh)
TRINE_REAL_OR_COMPLEX(cosh)
TRINE_REAL_OR_COMPLEX(tanh)
TRINE_REAL_OR_COMPLEX(asinh)
TRINE_REAL_OR_COMPLEX(acosh)
TRINE_REAL_OR_COMPLEX(atanh)
#undef TRINE_REAL_OR_COMPLEX

Element rsqrt(const Element& x) {
  const Element root = sqrt(x);
  // A driver would merge the two steps into an estimate.
  return reciprocal({x.dtype, opaque(root.real), root.imag});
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
