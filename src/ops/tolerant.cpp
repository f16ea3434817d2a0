// Comparing within a tolerance, rounding to decimals, and working around NaN.
#include <cmath>
#include <complex>
#include <limits>
#include <utility>

#include "ops/accumulation.hpp"
#include "ops/axis.hpp"
#include "trine/elementwise.hpp"
#include "trine/numeric.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

bool may_hold_nan(const Tensor& x) { return kind_of(x.dtype()) >= Kind::floating; }

Tensor replace_nan(Tensor x, Scalar value) {
  if (!may_hold_nan(x)) return x;
  Tensor mask = isnan(x);
  return masked_fill(std::move(x), std::move(mask), value);
}

Tensor finite_part(Tensor x, const NanToNumOptions& options) {
  const FloatInfo limits = finfo(x.dtype());
  const Tensor wide =
      convert(x, wide_dtype(x.dtype()));  // float8_e4m3 has no infinity to compare with.
  x = replace_nan(std::move(x), options.nan);
  x = masked_fill(std::move(x), wide == infinity, options.posinf.value_or(limits.max));
  return masked_fill(std::move(x), wide == -infinity, options.neginf.value_or(limits.min));
}

// So that an error names the function that was called, and not one that it is made of.
void check_axes_for(std::string_view function, const Tensor& x, const Axes& axes) {
  if (!is_axis_of_number(x, axes)) checked_axes(function, axes, x.shape().size());
}

// `neutral` is the infinity that never wins.
Tensor extreme_number(Tensor (*extreme)(Tensor, const Axes&, const ReduceOptions&), double neutral,
                      Tensor x, const Axes& axes, const ReduceOptions& options) {
  if (!may_hold_nan(x)) return extreme(std::move(x), axes, options);
  const DType dtype = x.dtype();
  x = widen(std::move(x), dtype);
  Tensor has_no_number = all(isnan(x), axes, options);
  x = replace_nan(std::move(x),
                  is_complex(dtype) ? Scalar(std::complex(neutral, neutral)) : neutral);
  return convert(masked_fill(extreme(std::move(x), axes, options), std::move(has_no_number),
                             std::numeric_limits<double>::quiet_NaN()),
                 dtype);
}

}  // namespace

Tensor isclose(Operand a, Operand b, const Tolerance& tolerance) {
  Operand real_number(1.0);
  const Device device = frame_of("isclose", {&a, &b}).device;
  const DType dtype = operand_dtype("isclose", Op::add, device, {&a, &b, &real_number});
  const Tensor x = as_tensor("isclose", device, dtype, std::move(a));
  const Tensor y = as_tensor("isclose", device, dtype, std::move(b));
  Tensor is_close = (abs(x - y) <= tolerance.atol + tolerance.rtol * abs(y)) & isfinite(y);
  if (tolerance.equal_nan) is_close |= isnan(x) & isnan(y);
  return std::move(is_close) | (x == y);
}

bool allclose(Operand a, Operand b, const Tolerance& tolerance) {
  return all(isclose(std::move(a), std::move(b), tolerance)).item<bool>();
}

bool array_equal(Tensor a, Tensor b, bool equal_nan) {
  require_same_device("array_equal", a.device(), b.device());
  if (a.shape() != b.shape()) return false;
  Tensor is_equal = a == b;
  if (equal_nan) is_equal |= isnan(std::move(a)) & isnan(std::move(b));
  return all(std::move(is_equal)).item<bool>();
}

Tensor round(Tensor x, AnyInteger decimals) {
  const DType dtype = x.dtype();
  if (decimals.value == 0 || (decimals.value > 0 && !may_hold_nan(x))) return round(std::move(x));
  if (is_complex(dtype)) return make_complex(round(real(x), decimals), round(imag(x), decimals));
  const double scale = std::pow(10.0, std::abs(static_cast<double>(decimals.value)));
  // NumPy scales in float16 itself. The other narrow floats could not even hold the scale.
  if (dtype != float16 && is_narrow_float(dtype)) x = convert(std::move(x), float32);
  if (decimals.value > 0) return convert(round(std::move(x) * scale) / scale, dtype);
  return convert(round(std::move(x) / scale) * scale, dtype);
}

Tensor nan_to_num(Tensor x, const NanToNumOptions& options) {
  if (!may_hold_nan(x)) return x;
  if (!is_complex(x.dtype())) return finite_part(std::move(x), options);
  return make_complex(finite_part(real(x), options), finite_part(imag(x), options));
}

Tensor nansum(Tensor x, const Axes& axes, const SumOptions& options) {
  check_axes_for("nansum", x, axes);
  return sum(replace_nan(std::move(x), 0), axes, options);
}

Tensor nanmean(Tensor x, const Axes& axes, const SumOptions& options) {
  check_axes_for("nanmean", x, axes);
  if (!may_hold_nan(x)) return mean(std::move(x), axes, options);
  const DType dtype = mean_dtype("nanmean", x, options.dtype);
  Tensor count = count_nonzero(!isnan(x), axes, {options.keepdims});
  Tensor total =
      sum(widen(replace_nan(std::move(x), 0), dtype), axes, {.keepdims = options.keepdims});
  count = convert(std::move(count), real_dtype(total.dtype()));
  return convert(std::move(total) / std::move(count), dtype);
}

Tensor nanmax(Tensor x, const Axes& axes, const ReduceOptions& options) {
  check_axes_for("nanmax", x, axes);
  return extreme_number(max, -infinity, std::move(x), axes, options);
}

Tensor nanmin(Tensor x, const Axes& axes, const ReduceOptions& options) {
  check_axes_for("nanmin", x, axes);
  return extreme_number(min, infinity, std::move(x), axes, options);
}

}  // namespace trine
