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
  Values indices;                   ///< For each lane, its number in the flat range.
  Values exists;                    ///< For each lane.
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
  std::uint32_t lanes() const { return lanes_; }
  /// The share of `member` when `members` threads take the points from `start` on, which is a
  /// multiple of the number of lanes.
  Points points(Value start, Value member, Value members) const;

 private:
  Values coordinates(Value index) const;

  std::uint32_t lanes_ = 1;
  Spacing spacing_ = Spacing::spread;
  Value count_;
  std::vector<Divisor> inner_extents_;
};

}  // namespace trine::detail::gpu
