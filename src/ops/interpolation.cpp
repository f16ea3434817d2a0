#include <cmath>
#include <utility>

#include "core/text.hpp"
#include "ops/map.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/joining.hpp"
#include "trine/numeric.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"
#include "trine/sorting.hpp"

namespace trine {

using namespace detail;

namespace {

// The function at x, which lies in the given intervals between the points.
Tensor between_points(const Tensor& x, const Tensor& intervals, const Tensor& xp,
                      const Tensor& fp) {
  const Tensor x0 = take(xp, intervals);
  const Tensor x1 = take(xp(slice(1, _)), intervals);
  const Tensor f0 = take(fp, intervals);
  const Tensor f1 = take(fp(slice(1, _)), intervals);
  const Tensor slope = (f1 - f0) / (x1 - x0);
  // With an infinite value at one end, the line from the other end may still be defined.
  Tensor y = slope * (x - x0) + f0;
  y = where(isnan(y), slope * (x - x1) + f1, y);
  y = where((isnan(y) & (f0 == f1) & !isnan(x)) | (x == x0), f0, y);
  return where(x == x1, f1, y);
}

// Sorts the points within one period, and adds their neighbours from the periods on either side.
void unroll_period(Tensor& xp, Tensor& fp, double period) {
  xp %= period;
  const Tensor order = argsort(xp, 0, {.stable = true});
  xp = take(xp, order);
  fp = take(fp, order);
  xp = concat({xp(slice(-1, _)) - period, xp, xp(slice(_, 1)) + period});
  fp = concat({fp(slice(-1, _)), fp, fp(slice(_, 1))});
}

}  // namespace

Tensor interp(Tensor x, Tensor xp, Tensor fp, const InterpOptions& options) {
  if (is_complex(common_dtype("interp", x, xp)))
    fail<TypeError>("interp", "positions must be real");
  if (xp.ndim() != 1 || xp.shape() != fp.shape() || xp.size() == 0) {
    fail<ValueError>("interp", "xp ", xp.shape(), " and fp ", fp.shape(),
                     " must be vectors of one length, at least 1");
  }
  const Device device = x.device();
  const DType dtype = native_dtype(device, is_complex(fp.dtype()) ? complex128 : float64);
  x = convert(std::move(x), real_dtype(dtype));
  xp = convert(std::move(xp), real_dtype(dtype));
  fp = as_tensor("interp", device, dtype, std::move(fp));
  if (options.period) {
    if (*options.period == 0) fail<ValueError>("interp", "the period must not be 0");
    x %= std::abs(*options.period);
    unroll_period(xp, fp, std::abs(*options.period));
  }
  Tensor y = fp(0);
  if (xp.size() > 1) {
    const Tensor intervals = searchsorted(xp(slice(1, -1)), x, {.side = Side::right});
    y = is_complex(dtype) ? make_complex(between_points(x, intervals, xp, real(fp)),
                                         between_points(x, intervals, xp, imag(fp)))
                          : between_points(x, intervals, xp, fp);
  }
  const auto beyond = [&](const std::optional<Scalar>& value, int end) {
    return value ? as_tensor("interp", device, dtype, *value) : fp(end);
  };
  return where(x < xp(0), beyond(options.left, 0), where(x > xp(-1), beyond(options.right, -1), y));
}

}  // namespace trine
