// Questions about the strides of a launch's arrays, and reordering its axes.
#pragma once

#include "gpu/lowering/form.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

struct AxisRange {
  std::size_t first;
  std::size_t end;

  bool contains(std::size_t axis) const { return axis >= first && axis < end; }
};

/// The array whose layout matters most: a map's first output, or the largest that a reduction
/// walks. Null if there is none.
const ArrayArgument* lead_array(const Summary& summary, const Launch& launch);

/// How far apart an array's neighbours lie; as far as can be if it does not move.
std::int64_t distance(const ArrayArgument* array, std::size_t axis);

/// How the array can be reached by lanes that lie side by side along `axes`.
Reach best_reach(const Launch& launch, const ArrayArgument& array, AxisRange axes,
                 std::int64_t lanes);

void swap_with_next(Launch& launch, std::size_t axis);
/// Orders the axes as `lead` is laid out, and returns whether any moved.
bool sort_axes(Launch& launch, const ArrayArgument* lead, AxisRange axes);
/// Puts the row axes in the order in which the lead array is laid out.
void order_rows(const Summary& summary, Launch& launch);

}  // namespace trine::detail::gpu
