#include "trine/views.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "graph/ownership.hpp"
#include "graph/primitives.hpp"
#include "ops/axis.hpp"
#include "ops/placement.hpp"
#include "ops/rules/rules.hpp"
#include "trine/error.hpp"

namespace trine {

using namespace detail;

namespace {

// The axes as positions from the first, in the order given.
Shape listed_axes(std::string_view function, const Axes& axes, std::size_t ndim) {
  if (axes.is_all()) return identity_order(ndim);
  checked_axes(function, axes, ndim);
  Shape list = axes.list();
  for (std::int64_t& axis : list) axis += axis < 0 ? static_cast<std::int64_t>(ndim) : 0;
  return list;
}

// A view of the listed axes, which must include all that are longer than 1.
Tensor pick_axes(Tensor x, const Shape& order) {
  return arranged_view(std::move(x), Coverage::whole, [&](const Layout& source) {
    Layout layout{{}, {}, source.offset};
    for (const std::int64_t axis : order) {
      layout.shape.push_back(source.shape[static_cast<std::size_t>(axis)]);
      layout.strides.push_back(source.strides[static_cast<std::size_t>(axis)]);
    }
    return layout;
  });
}

// Host memory as a layout of single bytes, at their addresses.
Layout byte_layout(const Tensor& x) {
  const BufferView memory = stored_view(x);
  const auto width = static_cast<std::int64_t>(itemsize(x.dtype()));
  Layout layout{memory.shape, memory.strides, reinterpret_cast<std::intptr_t>(memory.address())};
  for (std::int64_t& stride : layout.strides) stride *= width;
  layout.shape.push_back(width);
  layout.strides.push_back(1);
  return layout;
}

}  // namespace

Tensor reshape(Tensor x, const Shape& shape) {
  Shape resolved = resolve_shape("reshape", shape, x.size());
  std::optional<Strides> strides = reshaped_strides(x.shape(), TensorAccess::strides(x), resolved);
  if (!strides) {
    x = contiguous(std::move(x));
    strides = contiguous_strides(resolved);
  }
  Layout layout{std::move(resolved), *std::move(strides), TensorAccess::offset(x)};
  if (!is_traced(x)) return view(std::move(x), std::move(layout), Coverage::whole);
  Layout logical = row_major(layout.shape);
  return traced_view(std::move(x), std::move(layout), std::move(logical), Coverage::whole);
}

Tensor ravel(Tensor x) { return reshape(std::move(x), -1); }

Tensor squeeze(Tensor x, const Axes& axes) {
  if (is_axis_of_number(x, axes)) return x;
  const Shape& shape = x.shape();
  const AxisSet dropped = checked_axes("squeeze", axes, shape.size());
  Shape kept;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (has_axis(dropped, axis) && shape[axis] == 1) continue;
    if (has_axis(dropped, axis) && !axes.is_all()) {
      fail<ValueError>("squeeze", "axis ", axis, " of ", shape, " has length ", shape[axis],
                       ", not 1");
    }
    kept.push_back(static_cast<std::int64_t>(axis));
  }
  return pick_axes(std::move(x), kept);
}

Tensor expand_dims(Tensor x, const Axes& axes) {
  if (axes.is_all()) fail<ValueError>("expand_dims", "needs the positions of the new axes");
  Shape shape;
  shape.resize(x.shape().size() + axes.list().size(), 1);
  checked_size("expand_dims", shape);
  const AxisSet added = checked_axes("expand_dims", axes, shape.size());
  for (std::size_t axis = 0, old = 0; axis < shape.size(); ++axis) {
    if (!has_axis(added, axis)) shape[axis] = x.shape()[old++];
  }
  return reshape(std::move(x), shape);
}

Tensor permute_dims(Tensor x, const Axes& axes) {
  Shape order = listed_axes("permute_dims", axes, x.shape().size());
  if (order.size() != x.shape().size()) {
    fail<ValueError>("permute_dims", "axes ", axes.list(), " do not list every axis of ",
                     x.shape());
  }
  if (axes.is_all()) std::reverse(order.begin(), order.end());
  return pick_axes(std::move(x), order);
}

Tensor swapaxes(Tensor x, Axis first, Axis second) {
  Shape order = identity_order(x.shape().size());
  std::swap(order[checked_axis("swapaxes", first.value, order.size())],
            order[checked_axis("swapaxes", second.value, order.size())]);
  return pick_axes(std::move(x), order);
}

Tensor moveaxis(Tensor x, const Axes& source, const Axes& destination) {
  const std::size_t ndim = x.shape().size();
  const Shape from = listed_axes("moveaxis", source, ndim);
  const Shape to = listed_axes("moveaxis", destination, ndim);
  if (from.size() != to.size()) {
    fail<ValueError>("moveaxis", "source ", from, " and destination ", to, " differ in length");
  }
  Shape order;
  order.resize(ndim, -1);
  for (std::size_t k = 0; k < from.size(); ++k) order[static_cast<std::size_t>(to[k])] = from[k];
  const AxisSet moved = checked_axes("moveaxis", source, ndim);
  std::size_t next = 0;
  for (std::int64_t& axis : order) {
    if (axis >= 0) continue;
    while (has_axis(moved, next)) ++next;
    axis = static_cast<std::int64_t>(next++);
  }
  return pick_axes(std::move(x), order);
}

Tensor matrix_transpose(Tensor x) {
  if (x.ndim() < 2) fail<ValueError>("matrix_transpose", "shape ", x.shape(), " has under 2 axes");
  return swapaxes(std::move(x), -1, -2);
}

Tensor flip(Tensor x, const Axes& axes) {
  const AxisSet flipped = checked_axes("flip", axes, x.shape().size());
  const auto reversed = [&](Layout layout) {
    for (std::size_t axis = 0; axis < layout.shape.size(); ++axis) {
      if (!has_axis(flipped, axis) || layout.shape[axis] <= 1) continue;
      layout.offset += (layout.shape[axis] - 1) * layout.strides[axis];
      layout.strides[axis] = -layout.strides[axis];
    }
    return layout;
  };
  const bool moves = reversed(TensorAccess::layout(x)).strides != TensorAccess::strides(x);
  return arranged_view(std::move(x), moves ? Coverage::shifted : Coverage::whole, reversed);
}

Tensor broadcast_to(Tensor x, const Shape& shape) {
  checked_size("broadcast_to", shape);
  return arranged_view(std::move(x), Coverage::whole, [&](const Layout& source) {
    return Layout{shape, broadcast_strides("broadcast_to", source.shape, source.strides, shape),
                  source.offset};
  });
}

Tensor as_strided(Tensor x, const Shape& shape, const Strides& strides, AnyInteger offset) {
  Layout layout{shape, strides, offset.value};  // Copied first: they may be x's own.
  checked_view("as_strided", layout, x.size());
  const Coverage coverage = shows_whole(layout, x.size()) ? Coverage::whole : Coverage::shifted;
  return arranged_view(contiguous(std::move(x)), coverage, [&](const Layout& source) {
    return Layout{layout.shape, layout.strides, layout.offset + source.offset};
  });
}

Tensor contiguous(Tensor x) {
  if (x.is_contiguous()) return x;
  return pending_copy(std::move(x));
}

Tensor copy(Tensor x) {
  return is_traced(x) ? traced_copy("copy", std::move(x), stored_copy) : stored_copy(std::move(x));
}

bool shares_memory(const Tensor& a, const Tensor& b) {
  if (a.size() == 0 || b.size() == 0) return false;
  if (TensorAccess::node(a) == TensorAccess::node(b)) {
    return overlap(TensorAccess::layout(a), TensorAccess::layout(b));
  }
  // The same memory may be lent twice, or lent out of a tensor's own.
  return a.device().is_cpu() && b.device().is_cpu() && is_stored(a) && is_stored(b) &&
         overlap(byte_layout(a), byte_layout(b));
}

}  // namespace trine
