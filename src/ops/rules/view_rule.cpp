// The rule of every view: each of its elements gives its cotangent to the one that it shows.
#include <algorithm>
#include <cstdlib>
#include <utility>

#include "ops/cotangent_sum.hpp"
#include "ops/rules/rules.hpp"
#include "trine/reductions.hpp"
#include "trine/views.hpp"

namespace trine::detail {

namespace {

// Gives the cotangent only axes that move, each forwards, the longest stride first.
Layout straighten(Tensor& cotangent, const Layout& view) {
  Shape repeated;
  Shape flipped;
  Shape order;
  Layout straight{{}, {}, view.offset};
  const auto stride_of = [&](std::int64_t axis) {
    const auto at = static_cast<std::size_t>(axis);
    return view.shape[at] == 1 ? 0 : std::abs(view.strides[at]);
  };
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    order.push_back(static_cast<std::int64_t>(axis));
    if (view.shape[axis] == 1 || view.strides[axis] > 0) continue;
    (view.strides[axis] == 0 ? repeated : flipped).push_back(order.back());
    straight.offset += (view.shape[axis] - 1) * view.strides[axis];
  }
  if (!repeated.empty()) cotangent = sum(std::move(cotangent), repeated, keepdims);
  if (!flipped.empty()) cotangent = flip(std::move(cotangent), flipped);
  std::ranges::stable_sort(order, std::greater{}, stride_of);
  for (const std::int64_t axis : order) {
    if (stride_of(axis) == 0) break;
    straight.shape.push_back(view.shape[static_cast<std::size_t>(axis)]);
    straight.strides.push_back(stride_of(axis));
  }
  if (!order.empty()) cotangent = permute_dims(std::move(cotangent), order);
  cotangent = reshape(std::move(cotangent), straight.shape);
  return straight;
}

void give_to_base(BackwardPass& pass, const Layout& logical) {
  const Shape& shape = pass.form(0).shape;
  const std::int64_t size = element_count(shape);
  Tensor cotangent = pass.take_cotangent();
  if (cotangent.size() == 0) {
    pass.sum_of(0).partial_sum();  // The base has a gradient, if only of zeros.
    return;
  }
  if (cotangent.size() == size && is_contiguous(logical.shape, logical.strides)) {
    return pass.give(0, reshape(std::move(cotangent), shape));
  }
  const Layout view = straighten(cotangent, logical);
  pass.sum_of(0).add_part(view, std::move(cotangent));
}

}  // namespace

Tensor traced_view(Tensor x, Layout layout, Layout logical, Coverage coverage) {
  struct Layouts {
    Layout base;
    Layout physical;
    Layout logical;
  };
  const auto layouts = std::make_shared<const Layouts>(
      Layouts{TensorAccess::layout(x), std::move(layout), std::move(logical)});
  // A tangent, or what a checkpoint computes again, may lie differently from x.
  const auto compute = [layouts, coverage](Tensors& in) {
    const auto& [base, physical, place] = *layouts;
    Tensor& given = in[0];
    if (element_count(place.shape) == 0 || (TensorAccess::strides(given) == base.strides &&
                                            TensorAccess::offset(given) == base.offset)) {
      return tensors(view(std::move(given), physical, coverage));
    }
    return tensors(as_strided(std::move(given), place.shape, place.strides, place.offset));
  };
  return differentiate_one(
      {.name = "view",
       .compute = compute,
       .backward = [at = layouts.get()](BackwardPass& pass) { give_to_base(pass, at->logical); },
       .forward = linear_forward},
      tensors(std::move(x)));
}

}  // namespace trine::detail
