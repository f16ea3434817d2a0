// Special functions.
#include "trine/special.hpp"

#include "bind.hpp"

namespace trine::python {

void add_special(Functions& functions) {
#define TRINE_BIND(name) bind_recorded(functions.ops, #name, special::name)
  TRINE_BIND(erf);
  TRINE_BIND(erfc);
  TRINE_BIND(erfcx);
  TRINE_BIND(erfinv);
  TRINE_BIND(erfcinv);
  TRINE_BIND(ndtr);
  TRINE_BIND(ndtri);
  TRINE_BIND(gamma);
  TRINE_BIND(gammaln);
  TRINE_BIND(digamma);
  TRINE_BIND(polygamma);
  TRINE_BIND(j0);
  TRINE_BIND(j1);
  TRINE_BIND(y0);
  TRINE_BIND(y1);
  TRINE_BIND(i0);
  TRINE_BIND(i1);
  TRINE_BIND(k0);
  TRINE_BIND(k1);
  TRINE_BIND(i0e);
  TRINE_BIND(i1e);
  TRINE_BIND(k0e);
  TRINE_BIND(k1e);
  TRINE_BIND(ellipk);
  TRINE_BIND(ellipe);
  bind_recorded(functions.groups, "airy", special::airy);
  bind_recorded(functions.groups, "fresnel", special::fresnel);

  // The functions with parameters.
  TRINE_BIND(beta);
  TRINE_BIND(betaln);
  TRINE_BIND(betainc);
  TRINE_BIND(betaincinv);
  TRINE_BIND(gammainc);
  TRINE_BIND(gammaincc);
  TRINE_BIND(gammaincinv);
  TRINE_BIND(gammainccinv);
  TRINE_BIND(hyp1f1);
  TRINE_BIND(hyp2f1);
  TRINE_BIND(eval_legendre);
  TRINE_BIND(lpmv);
  TRINE_BIND(sph_harm_y);
#undef TRINE_BIND
}

}  // namespace trine::python
