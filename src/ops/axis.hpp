// Working along one axis.
#pragma once

#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "trine/indexing.hpp"

namespace trine::detail {

/// The index list that applies `entry` to one axis.
inline std::vector<Index> along(std::size_t axis, Index entry) {
  std::vector<Index> indices(axis, whole);
  indices.push_back(std::move(entry));
  return indices;
}

/// x[..., start:stop] on the axis.
inline Tensor slice_axis(Tensor x, std::size_t axis, SliceBound start, SliceBound stop) {
  return index(std::move(x), along(axis, slice(start, stop)));
}

/// Whether this is axis 0 or -1 of a 0-d tensor, which NumPy lets most reductions name.
inline bool is_axis_of_number(const Tensor& x, const Axes& axes) {
  return x.ndim() == 0 && axes.list().size() == 1 && (axes.list()[0] == 0 || axes.list()[0] == -1);
}

/// So many axes of length 1, but for one.
inline Shape shape_along(std::size_t ndim, std::size_t axis, std::int64_t extent) {
  Shape shape;
  shape.resize(ndim, 1);
  shape[axis] = extent;
  return shape;
}

/// The shape with leading 1s, up to so many axes.
inline Shape with_leading_ones(Shape shape, std::size_t ndim) {
  while (shape.size() < ndim) shape.insert(shape.begin(), 1);
  return shape;
}

/// The axes 0, 1, 2 and so on.
inline Shape identity_order(std::size_t ndim) {
  Shape order;
  order.resize(ndim);
  std::iota(order.begin(), order.end(), 0);
  return order;
}

/// One list after the other.
inline Shape joined(Shape first, const Shape& second) {
  for (const std::int64_t entry : second) first.push_back(entry);
  return first;
}

}  // namespace trine::detail
