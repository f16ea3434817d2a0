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
  points.any_exists = rows.any_exists & swept.any_exists;
  return points;
}

AxisGroup::AxisGroup(Arguments& arguments, const Form& form, bool is_swept)
    : count_(arguments.add(Type::u32, [is_swept](const Traversal& traversal) {
        return is_swept ? traversal.launch.row_length() : traversal.row_places();
      })) {
  if (form.lanes_sweep == is_swept && form.lanes > 1) {
    lanes_ = form.lanes;
    spacing_ = form.spacing;
  }
  const std::size_t first = is_swept ? form.row_axes : 0;
  const std::size_t end = form.row_axes + (is_swept ? form.swept_axes : 0U);
  for (std::size_t axis = first + 1; axis < end; ++axis) {
    inner_extents_.push_back(arguments.add_divisor(
        [axis](const Traversal& traversal) { return traversal.places(axis); }));
  }
  if (spacing_ != Spacing::stacked) return;
  last_stack_ = arguments.add(Type::u32, [](const Traversal& traversal) {
    return traversal.launch.extents[traversal.launch.row_axes - 2] - traversal.form.lanes;
  });
}

Points AxisGroup::points(Value start, Value member, Value members, bool is_whole) const {
  if (spacing_ == Spacing::spread) return spread(start + member, members, lanes_, is_whole);
  if (spacing_ == Spacing::stacked) return stacked(start + member);
  return side_by_side(start + member * lanes_, is_whole);
}

Points AxisGroup::spread(Value first, Value spacing, std::uint32_t lanes, bool is_whole) const {
  Points points;
  for (std::uint32_t lane = 0; lane < lanes; ++lane) {
    const Value wanted = lane == 0 ? first : first + spacing * lane;
    add_lane(points, wanted, wanted, is_whole);
  }
  return points;
}

Points AxisGroup::side_by_side(Value first, bool is_whole) const {
  Points points;
  points.pack = (is_whole ? first : min(first, count_ - 1U)) >> std::countr_zero(lanes_);
  const Value pack_start = points.pack * lanes_;
  if (spacing_ == Spacing::adjacent && !is_whole) points.valid = count_ - pack_start;
  add_lane(points, first, pack_start, is_whole);
  for (std::uint32_t lane = 1; lane < lanes_; ++lane) {
    if (spacing_ == Spacing::adjacent) {
      add_lane(points, first + lane, pack_start + lane, is_whole);
      continue;
    }
    points.indices.push_back(first + lane);
    points.exists.push_back(points.exists[0]);
    points.coordinates.push_back(points.coordinates[0]);
    points.coordinates[lane].back() = points.coordinates[0].back() + lane;
  }
  return points;
}

// The last stack moves back to lie within its axis, so that every stack has the same shape.
Points AxisGroup::stacked(Value index) const {
  Values place = coordinates(min(index, count_ - 1U));
  Value& height = place[place.size() - 2];
  const Value wanted = height * lanes_;
  const Value top = min(wanted, last_stack_);
  const Value skipped = select(index < count_, wanted - top, lanes_);
  Points points;
  for (std::uint32_t lane = 0; lane < lanes_; ++lane) {
    height = lane == 0 ? top : top + lane;
    points.coordinates.push_back(place);
    points.exists.push_back(skipped <= lane);
  }
  points.any_exists = points.exists.back();
  return points;
}

void AxisGroup::add_lane(Points& points, Value wanted, Value index, bool is_whole) const {
  points.count = count_;
  points.indices.push_back(wanted);
  points.exists.push_back(is_whole ? wanted.builder().constant(Type::boolean, true)
                                   : wanted < count_);
  points.any_exists = points.exists[0];
  points.coordinates.push_back(coordinates(is_whole ? index : min(index, count_ - 1U)));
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
