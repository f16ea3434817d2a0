// From a thread's number to the coordinates of its lanes.
#pragma once

#include <cstddef>
#include <vector>

#include "gpu/lowering/arguments.hpp"

namespace trine::detail::gpu {

/// The points that a thread handles at once. A lane past the end stands on a point that exists, so
/// it may load, but must not store or count.
struct Points {
  std::vector<Values> coordinates;  ///< For each lane, on each axis.
  Values indices;  ///< For each lane, the number that it was given in the flat range.
  Values exists;   ///< For each lane.
  Value any_exists;
  Value count;  ///< The length of the flat range.
  Value pack;   ///< For lanes side by side, the first's index over their number.
  Value valid;  ///< How many of them exist, if that can be only some.

  std::size_t lanes() const { return coordinates.size(); }
};

/// The points of the whole space. At most one of the two has several lanes.
Points join(const Points& rows, const Points& swept, bool lanes_sweep);

/// The row axes or the swept axes of a kernel.
class AxisGroup {
 public:
  AxisGroup(Arguments& arguments, const Form& form, bool is_swept);

  Value count() const { return count_; }
  /// The places of the flat range that a thread takes.
  std::uint32_t share() const { return spacing_ == Spacing::stacked ? 1 : lanes_; }
  /// The share of `member` when `members` threads take the points from `start` on, which is a
  /// multiple of the number of lanes. `is_whole` promises that they all exist.
  Points points(Value start, Value member, Value members, bool is_whole = false) const;
  /// Any number of lanes, `spacing` apart.
  Points spread(Value first, Value spacing, std::uint32_t lanes, bool is_whole = false) const;

 private:
  Points side_by_side(Value first, bool is_whole) const;
  Points stacked(Value index) const;
  void add_lane(Points& points, Value wanted, Value index, bool is_whole) const;
  Values coordinates(Value index) const;

  std::uint32_t lanes_ = 1;
  Spacing spacing_ = Spacing::spread;
  Value count_;
  Value last_stack_;  // Where the stack that ends with its axis starts.
  std::vector<Divisor> inner_extents_;
};

}  // namespace trine::detail::gpu
