// How the threads of a launch share out its space.
//
// The space has two groups of axes, the rows and the swept axes, each numbered as one flat range.
// A team of threads takes a row and loops over the swept axes, which for a reduction are the
// reduced ones. A map has none, unless it reads a transposed array: it then sweeps one axis, so
// that each group covers a tile. Along one of the two groups a thread handles several points at
// once, its lanes.
#pragma once

#include <algorithm>
#include <compare>
#include <cstdint>
#include <vector>

#include "backend/plan.hpp"

namespace trine::detail::gpu {

/// Only a row plan may have larger groups.
inline constexpr std::uint32_t plan_group_size = 256;
/// The side of the square that a group transposes in shared memory.
inline constexpr std::uint32_t crossing_side = 32;
inline constexpr std::uint32_t crossing_lanes = crossing_side * crossing_side / plan_group_size;

/// Where a thread's lanes lie.
enum class Spacing : std::uint8_t {
  adjacent,  ///< Side by side. They may pass the end of the last axis, or of the range.
  aligned,   ///< Side by side, on a last axis whose extent is a multiple of their number.
  spread,    ///< With the lanes of the neighbouring threads between them.
  stacked,   ///< One after another along the last axis but one, which is long enough for them.
};

/// How an array is accessed for a thread's lanes.
enum class Reach : std::uint8_t {
  scattered,  ///< One element at a time.
  crossed,    ///< The same, but by the threads that have the points of the transposed square.
  repeated,   ///< One element serves them all.
  packed,     ///< As one pack.
  flat,       ///< As one pack, whose number needs no coordinates.
};

/// What a kernel's code knows about an array. Other arrays are named by their slots.
struct ArrayForm {
  AxisSet moves = 0;         ///< The axes on which its stride is not 0.
  AxisSet steps_by_one = 0;  ///< Those on which it is 1.
  std::uint16_t block = 0;   ///< The first array that is bound with it.
  std::uint16_t twin = 0;    ///< The first array with its strides.
  /// It lies `drop` places along the axis of stacked lanes, and `shift` elements, from this array.
  /// Those with one anchor are a family: a stencil's points, or the fields of a record.
  std::uint16_t anchor = 0;
  std::int16_t drop = 0;
  std::int16_t shift = 0;
  /// The elements of the family that are accessed together: a pack, or if it is odd and above 1, a
  /// record that neighbouring threads store side by side.
  std::uint8_t record = 1;
  Reach reach = Reach::scattered;

  friend auto operator<=>(const ArrayForm&, const ArrayForm&) = default;
};

/// All that a kernel's code depends on, besides its plan.
struct Form {
  std::uint32_t group_size = plan_group_size;
  std::uint8_t row_axes = 1;
  std::uint8_t swept_axes = 0;
  bool lanes_sweep = false;  ///< Whether the lanes lie along the swept axes, and not the rows.
  bool is_partial = false;   ///< Whether it stores its accumulators in place of the row steps.
  bool holds_row = false;    ///< Whether one round covers a row, so that sweeps share registers.
  std::uint8_t lanes = 1;
  std::uint8_t unroll = 1;         ///< The batches of lanes in one round of a sweep.
  std::uint8_t whole_batches = 0;  ///< How many of them surely lie within a held row.
  Spacing spacing = Spacing::adjacent;
  std::vector<ArrayForm> arrays;

  /// Whether the kernel runs the step, which is not a reduce step.
  bool runs(const Step& step) const { return step.level == Level::element || !is_partial; }

  /// Whether some load is Reach::crossed.
  bool crosses() const { return std::ranges::count(arrays, Reach::crossed, &ArrayForm::reach) > 0; }

  friend auto operator<=>(const Form&, const Form&) = default;
};

/// The numbers that a kernel takes as arguments.
struct Geometry {
  std::int64_t team_size = 1;    ///< A power of two.
  bool team_is_strided = false;  ///< Whether neighbouring threads have different rows.
  std::int64_t row_blocks = 1;   ///< The groups that it takes to cover the rows.
  std::int64_t parts = 1;        ///< The groups that share one row's sweep.
  std::int64_t part_length = 1;
  std::vector<std::int64_t> origins;  ///< For each array, its offset within its binding.

  std::int64_t groups() const { return row_blocks * parts; }
};

struct Traversal {
  Launch launch;  ///< With its axes arranged as the form says.
  Form form;
  Geometry geometry;

  /// The extent of a row axis or a swept one, where a stack of lanes counts as one place.
  std::int64_t places(std::size_t axis) const {
    const bool has_stacks = form.spacing == Spacing::stacked && axis + 2 == launch.row_axes;
    return ceil_divide<std::int64_t>(launch.extents[axis], has_stacks ? form.lanes : 1);
  }
  /// The product of those over the row axes.
  std::int64_t row_places() const {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < launch.row_axes; ++axis) count *= places(axis);
    return count;
  }
};

}  // namespace trine::detail::gpu
