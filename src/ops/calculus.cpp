// Differences, derivatives, integrals and convolutions of samples.
#include <utility>

#include "core/text.hpp"
#include "ops/accumulation.hpp"
#include "ops/axis.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/joining.hpp"
#include "trine/manipulation.hpp"
#include "trine/numeric.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

// What diff joins to x: a single value is spread over the other axes. As in NumPy a number is not
// weak here, so that a difference from 0 does not wrap.
Tensor as_border(Operand value, const Tensor& x, std::size_t axis) {
  const Tensor* given = TensorAccess::tensor(value);
  const DType dtype = given != nullptr
                          ? given->dtype()
                          : native_dtype(x.device(), TensorAccess::scalar(value).dtype());
  Tensor border = as_tensor("diff", x.device(), dtype, std::move(value));
  if (border.ndim() > 0) return border;
  Shape shape = x.shape();
  shape[axis] = 1;
  return broadcast_to(std::move(border), shape);
}

// The derivative along one axis. The formulas are those of the parabola through three neighbours
// (Fornberg 1988), so their error is of the order of the squared distance.
class Derivative {
 public:
  Derivative(Tensor f, std::size_t axis, Operand spacing) : f_(std::move(f)), axis_(axis) {
    const Tensor* given = TensorAccess::tensor(spacing);
    if (given == nullptr || given->ndim() == 0) {
      gaps_ = as_tensor("gradient", f_.device(), real_dtype(f_.dtype()), std::move(spacing));
      return;
    }
    if (given->shape() != Shape(f_.shape()[axis])) {
      fail<ValueError>("gradient", "positions of shape ", given->shape(), " do not match axis ",
                       axis, " of ", f_.shape());
    }
    gaps_ = diff(convert(*given, mean_dtype("gradient", *given)));
    gaps_ = reshape(gaps_, shape_along(f_.shape().size(), axis, -1));
  }

  Tensor inside() const {
    const Tensor before = slice_axis(f_, axis_, _, -2);
    const Tensor after = slice_axis(f_, axis_, 2, _);
    if (gaps_.ndim() == 0) return (after - before) / (2 * gaps_);
    const Tensor back = slice_axis(gaps_, axis_, _, -1);
    const Tensor ahead = slice_axis(gaps_, axis_, 1, _);
    return -ahead / (back * (back + ahead)) * before +
           (ahead - back) / (back * ahead) * slice_axis(f_, axis_, 1, -1) +
           back / (ahead * (back + ahead)) * after;
  }

  /// At the first sample for a direction of 1, and at the last for -1.
  Tensor edge(int direction, int order) const {
    const auto inward = [&](const Tensor& x, int steps) {
      if (x.ndim() == 0) return x;
      return expand_dims(index(x, along(axis_, direction > 0 ? steps : -1 - steps)), axis_);
    };
    const Tensor near = inward(gaps_, 0) * direction;
    if (order == 1) return (inward(f_, 1) - inward(f_, 0)) / near;
    const Tensor far = inward(gaps_, 1) * direction;
    return -(2 * near + far) / (near * (near + far)) * inward(f_, 0) +
           (near + far) / (near * far) * inward(f_, 1) -
           near / (far * (near + far)) * inward(f_, 2);
  }

 private:
  Tensor f_;
  std::size_t axis_;
  Tensor gaps_;  ///< 0-d if they are all equal.
};

}  // namespace

Tensor diff(Tensor x, AnyInteger n, Axis axis, DiffOptions options) {
  if (n.value < 0) fail<ValueError>("diff", "the order is negative: ", n.value);
  if (n.value == 0) return x;
  const std::size_t place = checked_axis("diff", axis.value, x.shape().size());
  if (options.prepend || options.append) {
    std::vector<Tensor> parts;
    if (options.prepend) parts.push_back(as_border(*std::move(options.prepend), x, place));
    parts.push_back(x);
    if (options.append) parts.push_back(as_border(*std::move(options.append), x, place));
    x = concat(std::move(parts), place);
  }
  for (std::int64_t order = 0; order < n.value && x.shape()[place] > 0; ++order) {
    const auto difference = x.dtype() == bool_ ? not_equal : subtract;
    x = difference(slice_axis(x, place, 1, _), slice_axis(x, place, _, -1));
  }
  return x;
}

std::vector<Tensor> gradient(Tensor f, const Axes& axes, const GradientOptions& options) {
  const int order = options.edge_order;
  if (order != 1 && order != 2) fail<ValueError>("gradient", "edge_order is 1 or 2, not ", order);
  checked_axes("gradient", axes, f.shape().size());
  const std::size_t count = axes.is_all() ? f.shape().size() : axes.list().size();
  const std::vector<Operand>& spacing = options.spacing;
  if (spacing.size() > 1 && spacing.size() != count) {
    fail<ValueError>("gradient", spacing.size(), " spacings do not match ", count, " axes");
  }
  const DType dtype = mean_dtype("gradient", f);
  f = widen(std::move(f), dtype);
  std::vector<Tensor> derivatives;
  for (std::size_t k = 0; k < count; ++k) {
    const std::size_t axis =
        axes.is_all() ? k : checked_axis("gradient", axes.list()[k], f.shape().size());
    if (f.shape()[axis] <= order) {
      fail<ValueError>("gradient", "axis ", axis, " of ", f.shape(), " needs at least ", order + 1,
                       " samples");
    }
    const Derivative derivative(f, axis,
                                spacing.empty() ? Operand(1) : spacing[k % spacing.size()]);
    derivatives.push_back(
        concat({convert(derivative.edge(1, order), dtype), convert(derivative.inside(), dtype),
                convert(derivative.edge(-1, order), dtype)},
               axis));
  }
  return derivatives;
}

Tensor trapezoid(Tensor y, TrapezoidOptions options) {
  const std::size_t axis = checked_axis("trapezoid", options.axis.value, y.shape().size());
  const std::int64_t from_last = static_cast<std::int64_t>(axis) - y.ndim();
  Operand gaps = options.dx;
  if (options.x) {
    Tensor x = *std::move(options.x);
    if (x.ndim() == 1) x = reshape(x, shape_along(y.shape().size(), axis, x.size()));
    if (x.shape()[checked_axis("trapezoid", from_last, x.shape().size())] != y.shape()[axis]) {
      fail<ValueError>("trapezoid", "x and y differ in length along axis ", axis, " of ",
                       y.shape());
    }
    gaps = diff(std::move(x), 1, from_last);
  }
  // Before adding, so that narrow integers do not wrap.
  y = convert(y, mean_dtype("trapezoid", y));
  return sum(std::move(gaps) * (slice_axis(y, axis, 1, _) + slice_axis(y, axis, _, -1)) / 2,
             from_last);
}

Tensor convolve(Tensor a, Tensor v, ConvolveMode mode) {
  if (a.ndim() > 1 || v.ndim() > 1 || a.size() == 0 || v.size() == 0) {
    fail<ValueError>("convolve", "shapes ", a.shape(), " and ", v.shape(),
                     " must be vectors with elements");
  }
  if (v.size() > a.size()) std::swap(a, v);
  const std::int64_t width = v.size();
  const std::int64_t added = mode == ConvolveMode::valid ? 0 : width - 1;
  const std::int64_t before = mode == ConvolveMode::same ? width / 2 : added;
  const std::int64_t after = mode == ConvolveMode::same ? added - before : added;
  const DType dtype = common_dtype("convolve", a, v);
  a = convert(ravel(std::move(a)), dtype);
  v = convert(flip(ravel(std::move(v))), dtype);
  const auto windows = [&](Tensor x) {
    return sliding_window_view(pad(std::move(x), {before, after}), width);
  };
  if (added > 0 && kind_of(dtype) >= Kind::floating) {
    // An infinity in v must not meet the padding.
    v = where(windows(ones(a.shape(), {bool_, a.device()})), std::move(v), 0);
  }
  return sum_of_products("convolve", windows(std::move(a)), std::move(v), -1);
}

}  // namespace trine
