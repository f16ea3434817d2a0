#include "trine/polynomial.hpp"

#include <utility>

#include "core/text.hpp"
#include "graph/tensor_access.hpp"
#include "ops/accumulation.hpp"
#include "ops/axis.hpp"
#include "ops/derivative.hpp"
#include "ops/map.hpp"
#include "trine/creation.hpp"
#include "trine/error.hpp"
#include "trine/joining.hpp"
#include "trine/manipulation.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine::polynomial {

using namespace detail;

namespace {

DType inexact(Device device, DType dtype) {
  return native_dtype(device, kind_of(dtype) >= Kind::floating ? dtype : float64);
}

// A number stands for a constant.
Tensor checked_coefficients(std::string_view function, Tensor c) {
  if (c.ndim() == 0) return ravel(std::move(c));
  if (c.shape(0) == 0) fail<ValueError>(function, "shape ", c.shape(), " has no coefficients");
  return c;
}

// Here and in `product` the coefficients lie along the last axis.
Tensor padded_windows(Tensor c, std::int64_t width) {
  std::vector<PadWidths::Pair> widths(c.shape().size(), {0, 0});
  widths.back() = {width - 1, width - 1};
  return sliding_window_view(pad(std::move(c), PadWidths(std::move(widths))), width, -1);
}

Tensor product(std::string_view function, Tensor a, Tensor b) {
  if (a.shape(-1) < b.shape(-1)) std::swap(a, b);
  const std::int64_t width = b.shape(-1);
  // An infinity in b must not meet the padding.
  b = where(padded_windows(ones(a.shape(-1), {bool_, a.device()}), width),
            expand_dims(flip(std::move(b), -1), -2), 0);
  return sum_of_products(function, padded_windows(std::move(a), width), std::move(b), -1);
}

}  // namespace

Tensor polyval(Operand x, Tensor c, bool tensor) {
  constexpr std::string_view function = "polyval";
  c = checked_coefficients(function, std::move(c));
  const Device device = c.device();
  Operand coefficients = convert(c, inexact(device, c.dtype()));
  const DType dtype = operand_dtype(function, Op::multiply, device, {&x, &coefficients});
  const Frame points = frame_of(function, {&x});
  if (TensorAccess::tensor(x) != nullptr) require_same_device(function, points.device, device);
  Shape shape = c.shape();
  if (tensor) shape.resize(shape.size() + points.shape.size(), 1);
  c = reshape(convert(std::move(c), wide_dtype(dtype)), shape);
  shape.erase(shape.begin());
  broadcast_into(function, shape, points.shape);
  const Tensor at = as_tensor(function, device, wide_dtype(dtype), std::move(x));
  Tensor value = contiguous(broadcast_to(c(-1), shape));
  if (c.shape(0) == 1 && is_traced(at)) {
    value = std::move(value) + traced_constant(zeros({}, {at.dtype(), device}), at);
  }
  for (std::int64_t degree = c.shape(0) - 1; degree-- > 0;)
    value = std::move(value) * at + c(degree);
  return convert(std::move(value), dtype);
}

Tensor polymul(Tensor c1, Tensor c2) {
  constexpr std::string_view function = "polymul";
  const DType dtype = inexact(c1.device(), common_dtype(function, c1, c2));
  const auto prepared = [&](Tensor c) {
    return moveaxis(convert(checked_coefficients(function, std::move(c)), dtype), 0, -1);
  };
  Tensor a = prepared(std::move(c1));
  Tensor b = prepared(std::move(c2));
  Shape batch(std::span(a.shape().begin(), a.shape().end() - 1));
  broadcast_into(function, batch, std::span(b.shape().begin(), b.shape().end() - 1));
  return moveaxis(product(function, std::move(a), std::move(b)), -1, 0);
}

// Each round multiplies the first half of the factors by the second, all at once.
Tensor polyfromroots(Tensor roots) {
  constexpr std::string_view function = "polyfromroots";
  if (roots.ndim() == 0) fail<ValueError>(function, "the roots need an axis to lie along");
  const DType dtype = inexact(roots.device(), roots.dtype());
  const std::int64_t count = roots.shape(0);
  roots = convert(std::move(roots), wide_dtype(dtype));
  Shape shape = roots.shape();
  shape[0] = 1;
  if (count == 0) return traced_constant(ones(shape, {dtype, roots.device()}), roots);
  Tensor factors = stack({-roots, ones_like(roots)}, -1);
  std::optional<Tensor> left_over;
  while (factors.shape(0) > 1) {
    const std::int64_t half = factors.shape(0) / 2;
    if (factors.shape(0) % 2 == 1) {
      left_over = left_over ? product(function, *left_over, factors(-1)) : factors(-1);
    }
    factors = product(function, factors(slice(0, half)), factors(slice(half, 2 * half)));
  }
  Tensor all = left_over ? product(function, factors(0), *left_over) : factors(0);
  return convert(moveaxis(std::move(all), -1, 0), dtype);
}

}  // namespace trine::polynomial
