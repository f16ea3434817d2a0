#include "fft/transform.hpp"

#include <algorithm>
#include <utility>

#include "backend/fft.hpp"
#include "graph/primitives.hpp"
#include "ops/axis.hpp"
#include "ops/derivative.hpp"
#include "trine/creation.hpp"
#include "trine/elementwise.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine::detail {

namespace {

Tensor run_transform(const FourierTransform& transform, const Tensor& in) {
  Shape shape = in.shape();
  DType dtype = complex_kin(in.dtype());
  if (const std::int64_t length = transform.real_length; length > 0) {
    shape[static_cast<std::size_t>(transform.axes.back())] =
        transform.inverse ? length : length / 2 + 1;
    if (transform.inverse) dtype = real_dtype(dtype);
  }
  if (in.size() == 0) return empty_tensor(shape, dtype, in.device());
  return call_routine({&in, 1}, [&](Backend& backend, std::span<const BufferView> views) {
    BufferView out = backend.allocate(dtype, shape);
    backend.routines().fft({views[0], out, transform.axes, transform.inverse, transform.scale});
    return out;
  });
}

// Takes the axes in the order in which they lie in memory, so that a transposed view needs no copy.
Tensor run_in_memory_order(FourierTransform transform, Tensor x) {
  if (x.is_contiguous()) return run_transform(transform, x);
  const Strides strides = x.strides();
  Shape order = identity_order(strides.size());
  std::ranges::stable_sort(order, std::greater(),
                           [&](std::int64_t axis) { return strides.data()[axis]; });
  if (!permute_dims(x, order).is_contiguous()) {
    return run_transform(transform, contiguous(std::move(x)));
  }
  Shape back = order;
  for (std::size_t i = 0; i < order.size(); ++i)
    back.data()[order[i]] = static_cast<std::int64_t>(i);
  for (std::int64_t& axis : transform.axes) axis = back.data()[axis];
  return permute_dims(run_transform(transform, permute_dims(std::move(x), order)), back);
}

// Scales the entries of a half spectrum that stand for their mirror images too.
Tensor scale_paired(const FourierTransform& transform, Tensor spectrum, double factor) {
  const std::int64_t length = transform.real_length;
  const auto axis = static_cast<std::size_t>(transform.axes.back());
  const Tensor k = reshape(arange(length / 2 + 1, {.device = spectrum.device()}),
                           shape_along(spectrum.shape().size(), axis, -1));
  return where((k > 0) & (k < (length + 1) / 2), spectrum * factor, spectrum);
}

Tensor apply_adjoint(FourierTransform transform, Tensor cotangent) {
  transform.inverse = !transform.inverse;
  if (transform.real_length == 0) return apply_transform(transform, std::move(cotangent));
  if (transform.inverse) {
    return apply_transform(transform, scale_paired(transform, std::move(cotangent), 0.5));
  }
  return scale_paired(transform, apply_transform(transform, std::move(cotangent)), 2);
}

}  // namespace

Tensor apply_transform(const FourierTransform& transform, Tensor x) {
  if (!is_traced(x)) return run_in_memory_order(transform, std::move(x));
  return differentiate_one(
      {.name = transform.name,
       .compute =
           [=](Tensors& in) { return tensors(apply_transform(transform, std::move(in[0]))); },
       .backward =
           [=](BackwardPass& pass) {
             pass.give(0, apply_adjoint(transform, pass.take_cotangent()));
           },
       .forward = linear_forward},
      tensors(std::move(x)));
}

}  // namespace trine::detail
