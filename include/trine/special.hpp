// Special functions of real numbers, as in scipy.special. They are elementwise: arguments broadcast
// and promote, and the results fuse with the ops around them.
//
// A result has the promoted float dtype, and narrow floats are computed in float32. Bools and
// integers give the first of float32 and float64 that holds them. Outside a function's domain the
// result is NaN. Complex arguments throw TypeError; shapes that do not broadcast and mixed devices
// throw ValueError. docs/special.md has the errors.
#pragma once

#include <tuple>

#include "trine/export.hpp"
#include "trine/special/parametric.hpp"
#include "trine/special/symbols.hpp"
#include "trine/tensor.hpp"

namespace trine::special {

/// The integral of 2 / sqrt(pi) exp(-t^2) from 0 to x.
TRINE_API Tensor erf(Operand x);
/// 1 - erf(x), accurate until it underflows.
TRINE_API Tensor erfc(Operand x);
/// exp(x^2) erfc(x), which does not underflow.
TRINE_API Tensor erfcx(Operand x);
/// The inverse of erf, for y from -1 to 1.
TRINE_API Tensor erfinv(Operand y);
/// The inverse of erfc, for y from 0 to 2.
TRINE_API Tensor erfcinv(Operand y);
/// The chance that a standard normal number is at most x.
TRINE_API Tensor ndtr(Operand x);
/// The inverse of ndtr, for p from 0 to 1.
TRINE_API Tensor ndtri(Operand p);

/// Infinite at 0, with the zero's sign, and NaN at negative whole numbers. A factorial that the
/// dtype holds is exact.
TRINE_API Tensor gamma(Operand x);
/// log(abs(gamma(x))), which is infinity at the poles.
TRINE_API Tensor gammaln(Operand x);
/// The derivative of gammaln. NaN at negative whole numbers.
TRINE_API Tensor digamma(Operand x);
/// Derivative n of digamma, in the dtype that x alone gives. NaN unless n is a whole number from 0
/// to 170, or to 34 in float32. It has no derivative for n.
TRINE_API Tensor polygamma(Operand n, Operand x);

// The Bessel functions of the first kind, of orders 0 and 1.
TRINE_API Tensor j0(Operand x);
TRINE_API Tensor j1(Operand x);

// The Bessel functions of the second kind, for x >= 0.
TRINE_API Tensor y0(Operand x);
TRINE_API Tensor y1(Operand x);

// The modified Bessel functions of the first kind.
TRINE_API Tensor i0(Operand x);
TRINE_API Tensor i1(Operand x);

// The modified Bessel functions of the second kind, for x >= 0.
TRINE_API Tensor k0(Operand x);
TRINE_API Tensor k1(Operand x);

// i0 and i1 times exp(-abs(x)), which do not overflow.
TRINE_API Tensor i0e(Operand x);
TRINE_API Tensor i1e(Operand x);

// k0 and k1 times exp(x), which do not underflow.
TRINE_API Tensor k0e(Operand x);
TRINE_API Tensor k1e(Operand x);

/// The complete elliptic integral of the first kind, for a parameter m = k^2 of up to 1.
TRINE_API Tensor ellipk(Operand m);
/// That of the second kind.
TRINE_API Tensor ellipe(Operand m);

/// What airy gives.
struct AiryResult {
  Tensor ai;
  Tensor aip;  ///< The derivative of ai.
  Tensor bi;
  Tensor bip;  ///< The derivative of bi.
  auto tie() { return std::tie(ai, aip, bi, bip); }
};
/// The Airy functions. NaN below -2^35, or -2^15 in float32.
TRINE_API AiryResult airy(Operand x);

/// What fresnel gives.
struct FresnelResult {
  Tensor s;
  Tensor c;
  auto tie() { return std::tie(s, c); }
};
/// The integrals from 0 to x of the sine and the cosine of pi t^2 / 2.
TRINE_API FresnelResult fresnel(Operand x);

}  // namespace trine::special
