// The products that are composed from matmul and multiply.
#include "trine/products.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "ops/accumulation.hpp"
#include "ops/axis.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

// One operand of a contraction.
struct Factor {
  Shape kept_axes;
  Shape kept_shape;
  Shape summed_axes;
  Shape summed_shape;

  Factor(std::string_view function, const Shape& shape, const Axes& axes) {
    const AxisSet summed = checked_axes(function, axes, shape.size());
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (has_axis(summed, axis)) {
        if (axes.is_all()) summed_axes.push_back(static_cast<std::int64_t>(axis));
        continue;
      }
      kept_axes.push_back(static_cast<std::int64_t>(axis));
      kept_shape.push_back(shape[axis]);
    }
    if (!axes.is_all()) summed_axes = axes.list();
    for (const std::int64_t axis : summed_axes) {
      summed_shape.push_back(shape[checked_axis(function, axis, shape.size())]);
    }
  }

  /// (kept, summed).
  Tensor as_matrix(Tensor x) const {
    return reshape(permute_dims(std::move(x), joined(kept_axes, summed_axes)),
                   {element_count(kept_shape), element_count(summed_shape)});
  }
};

Tensor contract(std::string_view function, Tensor a, Tensor b, const Axes& a_axes,
                const Axes& b_axes) {
  require_same_device(function, a.device(), b.device());
  const Factor left(function, a.shape(), a_axes);
  const Factor right(function, b.shape(), b_axes);
  if (left.summed_shape != right.summed_shape) {
    fail<ValueError>(function, "the summed axes of ", a.shape(), " have lengths ",
                     left.summed_shape, ", and those of ", b.shape(), " have ", right.summed_shape);
  }
  const Shape shape = joined(left.kept_shape, right.kept_shape);
  checked_size(function, shape);
  a = left.as_matrix(std::move(a));
  b = matrix_transpose(right.as_matrix(std::move(b)));
  return reshape(matmul(std::move(a), std::move(b)), shape);
}

Tensor times(std::string_view function, Operand a, Operand b) {
  return map(function, Op::multiply, {&a, &b});
}

}  // namespace

Tensor dot(Tensor a, Tensor b) {
  if (a.ndim() == 0 || b.ndim() == 0) return times("dot", std::move(a), std::move(b));
  const int b_axis = b.ndim() == 1 ? 0 : -2;
  return contract("dot", std::move(a), std::move(b), -1, b_axis);
}

Tensor tensordot(Tensor a, Tensor b, AnyInteger axes) {
  const std::int64_t count = axes.value;
  if (count < 0 || count > std::min(a.ndim(), b.ndim())) {
    fail<ValueError>("tensordot", "cannot sum over ", count, " axes of ", a.shape(), " and ",
                     b.shape());
  }
  Shape last;
  Shape first;
  for (std::int64_t axis = 0; axis < count; ++axis) {
    last.push_back(axis - count);
    first.push_back(axis);
  }
  return contract("tensordot", std::move(a), std::move(b), last, first);
}

Tensor tensordot(Tensor a, Tensor b, const Axes& a_axes, const Axes& b_axes) {
  return contract("tensordot", std::move(a), std::move(b), a_axes, b_axes);
}

Tensor vecdot(Tensor a, Tensor b, Axis axis) {
  if (a.shape()[checked_axis("vecdot", axis.value, a.shape().size())] !=
      b.shape()[checked_axis("vecdot", axis.value, b.shape().size())]) {
    fail<ValueError>("vecdot", "shapes ", a.shape(), " and ", b.shape(), " differ along axis ",
                     axis.value);
  }
  if (is_complex(a.dtype())) a = conj(std::move(a));
  return sum_of_products("vecdot", moveaxis(std::move(a), axis.value, -1),
                         moveaxis(std::move(b), axis.value, -1), -1);
}

Tensor outer(Tensor a, Tensor b) {
  return times("outer", expand_dims(ravel(std::move(a)), 1), ravel(std::move(b)));
}

Tensor kron(Tensor a, Tensor b) {
  const Shape blocks = with_leading_ones(a.shape(), b.shape().size());
  const Shape block = with_leading_ones(b.shape(), blocks.size());
  Shape a_spread;
  Shape b_spread;
  for (std::size_t axis = 0; axis < blocks.size(); ++axis) {
    a_spread = joined(a_spread, {blocks[axis], 1});
    b_spread = joined(b_spread, {1, block[axis]});
  }
  Tensor product = times("kron", reshape(std::move(a), a_spread), reshape(std::move(b), b_spread));
  Shape shape = blocks;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= block[axis];
  return reshape(std::move(product), shape);
}

Tensor khatri_rao(Tensor a, Tensor b) {
  if (a.ndim() < 2 || b.ndim() < 2 || a.shape(-1) != b.shape(-1)) {
    fail<ValueError>("khatri_rao", "shapes ", a.shape(), " and ", b.shape(),
                     " must be matrices with equally many columns");
  }
  Tensor product =
      times("khatri_rao", expand_dims(std::move(a), -2), expand_dims(std::move(b), -3));
  Shape shape = product.shape();
  shape[shape.size() - 3] *= shape[shape.size() - 2];
  shape.erase(shape.end() - 2);
  return reshape(std::move(product), shape);
}

}  // namespace trine
