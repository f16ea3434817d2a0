#include "core/layout.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

// Small enough that a count times the largest itemsize fits in an int64.
constexpr std::int64_t max_elements = (std::int64_t{1} << 59) - 1;

}  // namespace

Footprint footprint(const Shape& shape, const Strides& strides, std::int64_t offset) {
  Footprint range{offset, offset};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? range.first : range.last) += (shape[axis] - 1) * strides[axis];
  }
  return range;
}

Footprint checked_footprint(std::string_view function, const Shape& shape, const Strides& strides,
                            std::int64_t offset) {
  if (strides.size() != shape.size()) {
    fail<ValueError>(function, "strides ", strides, " do not have one entry for each axis of ",
                     shape);
  }
  double reach = std::abs(static_cast<double>(offset));
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto steps = static_cast<double>(std::max<std::int64_t>(shape[axis] - 1, 1));
    reach += steps * std::abs(static_cast<double>(strides[axis]));
  }
  if (reach > static_cast<double>(max_elements)) {
    fail<ValueError>(function, "shape ", shape, " with strides ", strides, " and offset ", offset,
                     " reaches past any memory");
  }
  return footprint(shape, strides, offset);
}

std::int64_t checked_size(std::string_view function, const Shape& shape) {
  if (shape.size() > max_ndim) {
    fail<ValueError>(function, "a tensor has at most ", max_ndim, " axes, not ", shape.size());
  }
  // Empty axes are left out of the bound, so that every partial product fits as well.
  std::int64_t bound = 1;
  bool is_empty = false;
  for (const std::int64_t extent : shape) {
    if (extent < 0) fail<ValueError>(function, "shape ", shape, " has a negative extent");
    if (extent == 0) {
      is_empty = true;
    } else if (__builtin_mul_overflow(bound, extent, &bound) || bound > max_elements) {
      fail<ValueError>(function, "shape ", shape, " has too many elements to count");
    }
  }
  return is_empty ? 0 : bound;
}

Shape resolve_shape(std::string_view function, Shape shape, std::int64_t size) {
  const Shape given = shape;
  if (std::count(shape.begin(), shape.end(), -1) > 1) {
    fail<ValueError>(function, "shape ", given, " has more than one -1");
  }
  std::int64_t* unknown = std::find(shape.begin(), shape.end(), -1);
  if (unknown != shape.end()) {
    *unknown = 1;
    const std::int64_t known = checked_size(function, shape);
    if (known == 0) fail<ValueError>(function, "the -1 in ", given, " could be any extent");
    *unknown = size / known;
  }
  if (checked_size(function, shape) != size) {
    fail<ValueError>(function, size, " elements do not fill shape ", given);
  }
  return shape;
}

std::optional<Strides> reshaped_strides(const Shape& shape, const Strides& strides,
                                        const Shape& new_shape) {
  Strides result = contiguous_strides(new_shape);
  if (element_count(shape) == 0 || is_contiguous(shape, strides)) return result;
  // From the last axis, each new one takes its share of a run of evenly spaced old elements.
  std::size_t axis = shape.size();
  std::int64_t run_length = 1;
  std::int64_t run_stride = 1;
  for (std::size_t new_axis = new_shape.size(); new_axis-- > 0;) {
    while (run_length % new_shape[new_axis] != 0) {
      --axis;
      if (shape[axis] == 1) continue;
      if (run_length == 1) run_stride = strides[axis];
      if (strides[axis] != run_length * run_stride) return std::nullopt;
      run_length *= shape[axis];
    }
    result[new_axis] = run_stride;
    run_length /= new_shape[new_axis];
    run_stride *= new_shape[new_axis];
  }
  return result;
}

void broadcast_into(std::string_view function, Shape& shape, const Shape& other) {
  if (shape == other) return;
  const bool other_is_longer = other.size() > shape.size();
  Shape result = other_is_longer ? other : shape;
  const Shape& shorter = other_is_longer ? shape : other;
  const std::size_t lead = result.size() - shorter.size();
  for (std::size_t axis = 0; axis < shorter.size(); ++axis) {
    std::int64_t& extent = result[lead + axis];
    if (extent == 1) extent = shorter[axis];
    if (shorter[axis] != 1 && shorter[axis] != extent) {
      fail<ValueError>(function, "shapes ", shape, " and ", other, " do not broadcast");
    }
  }
  checked_size(function, result);
  shape = std::move(result);
}

Strides broadcast_strides(std::string_view function, const Shape& shape, const Strides& strides,
                          const Shape& target) {
  bool fits = shape.size() <= target.size();
  Strides result;
  result.resize(target.size(), 0);
  for (std::size_t axis = 0; fits && axis < shape.size(); ++axis) {
    const std::size_t place = target.size() - shape.size() + axis;
    if (shape[axis] == target[place]) result[place] = strides[axis];
    fits = shape[axis] == target[place] || shape[axis] == 1;
  }
  if (!fits) fail<ValueError>(function, "shape ", shape, " does not broadcast to ", target);
  return result;
}

std::size_t checked_axis(std::string_view function, std::int64_t axis, std::size_t ndim) {
  const auto count = static_cast<std::int64_t>(ndim);
  if (axis < -count || axis >= count) {
    fail<ValueError>(function, "axis ", axis, " is out of range for ", ndim,
                     ndim == 1 ? " axis" : " axes");
  }
  return static_cast<std::size_t>(axis < 0 ? axis + count : axis);
}

AxisSet checked_axes(std::string_view function, const Axes& axes, std::size_t ndim) {
  if (axes.is_all()) return ndim == 0 ? 0 : ~AxisSet{0} >> (64 - ndim);
  AxisSet set = 0;
  for (const std::int64_t given : axes.list()) {
    const std::size_t axis = checked_axis(function, given, ndim);
    if (has_axis(set, axis))
      fail<ValueError>(function, "axes ", axes.list(), " repeat axis ", axis);
    set |= AxisSet{1} << axis;
  }
  return set;
}

}  // namespace trine::detail
