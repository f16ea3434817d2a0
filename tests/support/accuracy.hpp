// Measuring a computed element against the true one.
#pragma once

#include <gtest/gtest.h>

#include "support/exact.hpp"

namespace trine::test {

/// How to compare. The defaults ask for the value itself, with its sign.
struct Leeway {
  /// The error is counted in the ulp of this magnitude, if it is above the true value's modulus.
  Real scale = 0;
  /// Whether an error up to the smallest normal float32 or float64 counts as none; in a complex
  /// number, four times that.
  bool may_flush = false;
  bool any_zero_sign = false;
  bool any_infinity_sign = false;
};

/// Whether the device may take subnormal numbers for zero.
bool may_flush(Device device);
/// The value with each part that a device may flush made zero.
Exact flushed(Exact value, DType dtype);

/// The largest error of any part in ulp. It is infinite for a wrong integer, for a zero of the
/// wrong sign, and for NaN on one side only. A result that overflowed counts as the next power of
/// two past the dtype's range.
double ulp_error(Exact actual, Exact truth, DType dtype, const Leeway& leeway = {});

/// Whether each element of x is within `ulps` of its true value; for 0, whether it is that value
/// correctly rounded.
testing::AssertionResult has_values(const Tensor& x, const Exacts& truth, double ulps = 0);

}  // namespace trine::test
