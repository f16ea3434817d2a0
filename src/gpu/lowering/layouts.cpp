#include "gpu/lowering/layouts.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <utility>

namespace trine::detail::gpu {

const ArrayArgument* lead_array(const Summary& summary, const Launch& launch) {
  const ArrayArgument* lead = nullptr;
  std::int64_t most = 0;
  for (std::size_t slot = 0; slot < launch.arrays.size(); ++slot) {
    const Step& step = summary.arrays[slot];
    const ArrayArgument& array = launch.arrays[slot];
    if (!summary.reduces() && step.kind == StepKind::store) return &array;
    if (step.level == Level::row || step.kind == StepKind::iota) continue;
    std::int64_t size = 1;
    for (std::size_t axis = 0; axis < launch.extents.size(); ++axis) {
      if (array.strides[axis] != 0) size *= launch.extents[axis];
    }
    if (size > most) lead = &array;
    most = std::max(most, size);
  }
  return lead;
}

std::int64_t distance(const ArrayArgument* array, std::size_t axis) {
  const bool moves = array != nullptr && array->strides[axis] != 0;
  return moves ? std::abs(array->strides[axis]) : std::numeric_limits<std::int64_t>::max();
}

Reach best_reach(const Launch& launch, const ArrayArgument& array, AxisRange axes,
                 std::int64_t lanes) {
  const std::size_t last = axes.end - 1;
  bool is_flat = true;
  bool is_still = true;
  bool rest_is_aligned = array.offset % lanes == 0 && array.gather_stride % lanes == 0;
  bool outer_is_aligned = true;
  std::int64_t run = 1;
  for (std::size_t axis = launch.extents.size(); axis-- > 0;) {
    const std::int64_t stride = array.strides[axis];
    if (!axes.contains(axis)) {
      rest_is_aligned &= stride % lanes == 0;
      continue;
    }
    is_flat &= stride == run || launch.extents[axis] == 1;
    is_still &= stride == 0;
    outer_is_aligned &= axis == last || stride % lanes == 0;
    run *= launch.extents[axis];
  }
  if (is_flat && rest_is_aligned) return Reach::flat;
  const bool share_a_run = launch.extents[last] % lanes == 0;
  if (is_still || (share_a_run && array.strides[last] == 0)) return Reach::repeated;
  const bool packs = share_a_run && array.strides[last] == 1 && rest_is_aligned && outer_is_aligned;
  return packs ? Reach::packed : Reach::scattered;
}

void swap_with_next(Launch& launch, std::size_t axis) {
  std::swap(launch.extents[axis], launch.extents[axis + 1]);
  for (ArrayArgument& array : launch.arrays)
    std::swap(array.strides[axis], array.strides[axis + 1]);
}

bool sort_axes(Launch& launch, const ArrayArgument* lead, AxisRange axes) {
  bool moved = false;
  for (std::size_t next = axes.first + 1; next < axes.end; ++next) {
    for (std::size_t axis = next; axis > axes.first; --axis) {
      if (distance(lead, axis - 1) >= distance(lead, axis)) break;
      swap_with_next(launch, axis - 1);
      moved = true;
    }
  }
  return moved;
}

void order_rows(const Summary& summary, Launch& launch) {
  if (launch.row_axes < 2) return;
  if (sort_axes(launch, lead_array(summary, launch), {0, launch.row_axes})) launch.simplify();
}

}  // namespace trine::detail::gpu
