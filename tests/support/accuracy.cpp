#include "support/accuracy.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace trine::test {

namespace {

constexpr Real wrong = std::numeric_limits<Real>::infinity();

// float16 and the float8 types are computed in float32, where they are all normal.
Real flush_limit(DType dtype) {
  return format_of(part_dtype(dtype) == float64 ? float64 : float32).smallest_normal;
}

Real part_error(Real actual, Real truth, Real unit, DType dtype, const Leeway& leeway) {
  const Format& format = format_of(dtype);
  const Real past_range = format.largest + ulp_at(format.largest, dtype);
  if (!format.has_infinity && std::isnan(actual) && !std::isnan(truth)) {
    actual = std::copysign(past_range, truth);
  }
  if (std::isnan(actual) || std::isnan(truth))
    return std::isnan(actual) && std::isnan(truth) ? 0 : wrong;
  if (std::isinf(truth) && format.has_infinity) {
    return actual == truth || (leeway.any_infinity_sign && actual == -truth) ? 0 : wrong;
  }
  if (actual == 0 && truth == 0) {
    return leeway.any_zero_sign || std::signbit(actual) == std::signbit(truth) ? 0 : wrong;
  }
  const Real error = std::abs(std::clamp(actual, -past_range, past_range) -
                              std::clamp(truth, -past_range, past_range));
  const Real flushable = flush_limit(dtype) * (is_complex(dtype) ? 4 : 1);
  return leeway.may_flush && error <= flushable ? 0 : error / unit;
}

Real finite_size(Real value) { return std::isfinite(value) ? std::abs(value) : 0; }

}  // namespace

bool may_flush(Device device) { return device.kind() == "webgpu"; }

Exact flushed(Exact value, DType dtype) {
  const auto flush = [&](Real part) {
    return std::abs(part) < flush_limit(dtype) ? part * 0 : part;
  };
  return {flush(value.real()), flush(value.imag())};
}

double ulp_error(Exact actual, Exact truth, DType dtype, const Leeway& leeway) {
  if (dtype == bool_ || is_integer(dtype)) return static_cast<double>(actual == truth ? 0 : wrong);
  const Real modulus = std::hypot(finite_size(truth.real()), finite_size(truth.imag()));
  const Real unit = ulp_at(std::max(modulus, leeway.scale), dtype);
  const Real real = part_error(actual.real(), truth.real(), unit, dtype, leeway);
  const Real imag =
      is_complex(dtype) ? part_error(actual.imag(), truth.imag(), unit, dtype, leeway) : 0;
  return static_cast<double>(std::max(real, imag));
}

testing::AssertionResult has_values(const Tensor& x, const Exacts& truth, double ulps) {
  const Exacts actual = values_of(x);
  if (actual.size() != truth.size()) {
    return testing::AssertionFailure() << actual.size() << " elements, not " << truth.size();
  }
  const bool rounds = ulps == 0 && (is_floating(x.dtype()) || is_complex(x.dtype()));
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Exact expected = rounds ? round_to(truth[i], x.dtype()) : truth[i];
    const double error =
        ulp_error(actual[i], expected, x.dtype(), {.may_flush = may_flush(x.device())});
    if (error > ulps) {
      return testing::AssertionFailure()
             << "element " << i << " is " << show(actual[i]) << ", not " << show(expected) << ": "
             << error << " ulp of " << x.dtype();
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace trine::test
