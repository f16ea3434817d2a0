#include "gpu/lowering/points.hpp"

#include <algorithm>
#include <bit>

namespace trine::detail::gpu {

Points join(const Points& rows, const Points& swept, bool lanes_sweep) {
  Points points = lanes_sweep ? swept : rows;
  for (std::size_t lane = 0; lane < points.lanes(); ++lane) {
    const std::size_t row_lane = lanes_sweep ? 0 : lane;
    const std::size_t swept_lane = lanes_sweep ? lane : 0;
    Values& coordinates = points.coordinates[lane];
    coordinates = rows.coordinates[row_lane];
    for (const Value& coordinate : swept.coordinates[swept_lane]) coordinates.push_back(coordinate);
    points.exists[lane] = rows.exists[row_lane] & swept.exists[swept_lane];
  }
  return points;
}

AxisGroup::AxisGroup(Arguments& arguments, const Form& form, bool is_swept)
    : count_(arguments.add(Type::u32, [is_swept](const Traversal& traversal) {
        return is_swept ? traversal.launch.row_length() : traversal.launch.rows();
      })) {
  if (form.lanes_sweep == is_swept && form.lanes > 1) {
    lanes_ = form.lanes;
    spacing_ = form.spacing;
  }
  const std::size_t first = is_swept ? form.row_axes : 0;
  const std::size_t end = form.row_axes + (is_swept ? form.swept_axes : 0U);
  for (std::size_t axis = first + 1; axis < end; ++axis) {
    inner_extents_.push_back(arguments.add_divisor(
        [axis](const Traversal& traversal) { return traversal.launch.extents[axis]; }));
  }
}

Points AxisGroup::points(Value start, Value member, Value members) const {
  Points points;
  const Value last = count_ - 1U;
  const bool is_spread = spacing_ == Spacing::spread;
  const Value first = start + (is_spread ? member : member * lanes_);
  Value pack_start;
  if (!is_spread) {
    points.pack = min(first, last) >> std::countr_zero(lanes_);
    pack_start = points.pack * lanes_;
    if (spacing_ == Spacing::adjacent) points.valid = count_ - pack_start;
  }
  for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
    if (spacing_ == Spacing::aligned && lane > 0) {
      points.indices.push_back(pack_start + lane);
      points.exists.push_back(points.exists[0]);
      points.coordinates.push_back(points.coordinates[0]);
      points.coordinates[lane].back() = points.coordinates[0].back() + lane;
      continue;
    }
    const Value wanted =
        lane == 0 ? first : first + (is_spread ? members * lane : first.like(lane));
    points.indices.push_back(min(is_spread ? wanted : pack_start + lane, last));
    points.exists.push_back(wanted < count_);
    points.coordinates.push_back(coordinates(points.indices[lane]));
  }
  return points;
}

Values AxisGroup::coordinates(Value index) const {
  Values coordinates(inner_extents_.size() + 1);
  for (std::size_t axis = inner_extents_.size(); axis > 0; --axis) {
    const Divisor::Result result = inner_extents_[axis - 1].divide(index);
    coordinates[axis] = result.remainder;
    index = result.quotient;
  }
  coordinates[0] = index;
  return coordinates;
}

}  // namespace trine::detail::gpu
