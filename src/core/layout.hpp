// Where the elements of a view lie, and the checks on shapes and axes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "trine/shape.hpp"

namespace trine::detail {

/// Element i lies at offset + dot(i, strides). Strides may be negative or zero.
struct Layout {
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;
};

/// The lowest and the highest position that a view touches.
struct Footprint {
  std::int64_t first = 0;
  std::int64_t last = 0;
};

/// The product of the extents of a shape that has passed checked_size.
inline std::int64_t element_count(const Shape& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

inline Strides contiguous_strides(const Shape& shape) {
  Strides strides = shape;
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    stride *= shape[axis] > 0 ? shape[axis] : 1;
  }
  return strides;
}

/// Whether the elements lie side by side in row-major order. Axes of length 1 do not count.
inline bool is_contiguous(const Shape& shape, const Strides& strides) {
  std::int64_t expected = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] != 1 && strides[axis] != expected) return false;
    expected *= shape[axis];
  }
  return true;
}

template <class T>
constexpr T ceil_divide(T a, T b) {
  return (a + b - 1) / b;
}

template <class T>
constexpr T round_up(T a, T multiple) {
  return ceil_divide(a, multiple) * multiple;
}

/// For a layout with no empty axis.
Footprint footprint(const Shape& shape, const Strides& strides, std::int64_t offset);
/// The same for a caller's strides. Throws ValueError if their number is wrong or they overflow.
Footprint checked_footprint(std::string_view function, const Shape& shape, const Strides& strides,
                            std::int64_t offset);

/// False only if every element surely has a place of its own.
bool may_overlap_itself(const Shape& shape, const Strides& strides);
/// Whether two views of one array have an element in common. Exact.
bool overlap(const Layout& a, const Layout& b);

/// The number of elements. Throws ValueError for a negative extent, too many axes or an overflow.
std::int64_t checked_size(std::string_view function, const Shape& shape);
/// `shape` with its -1, if any, filled in. Throws ValueError unless it has `size` elements.
Shape resolve_shape(std::string_view function, Shape shape, std::int64_t size);
/// The strides that show the same elements in the same order under a new shape, if there are any.
std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides,
                                        const Shape& new_shape);

/// Widens `shape` to what it and `other` broadcast to. Throws ValueError if they do not.
void broadcast_into(std::string_view function, Shape& shape, const Shape& other);
/// The strides of a view broadcast to `target`. Throws ValueError if it does not broadcast to it.
Strides broadcast_strides(std::string_view function, const Shape& shape, const Strides& strides,
                          const Shape& target);

/// A set of axes, bit i standing for axis i.
using AxisSet = std::uint64_t;

constexpr bool has_axis(AxisSet axes, std::size_t axis) { return ((axes >> axis) & 1U) != 0; }

/// The axis counted from the first. Throws ValueError if it is out of range.
std::size_t checked_axis(std::string_view function, std::int64_t axis, std::size_t ndim);
/// Throws ValueError for an axis that is out of range or repeated.
AxisSet checked_axes(std::string_view function, const Axes& axes, std::size_t ndim);

}  // namespace trine::detail
