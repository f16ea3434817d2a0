#include "gpu/lowering/tiling.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <optional>

namespace trine::detail::gpu {

namespace {

// This leaves a kernel room to run past the end without leaving the range of an i32.
constexpr std::int64_t max_points = std::int64_t{1} << 30U;
constexpr std::size_t max_partial_bytes = std::size_t{64} << 20U;

// The axis that adds most to the span of an array that is too wide, if one is.
std::optional<std::size_t> too_wide_axis(const Summary& summary, const Launch& launch,
                                         const Shape& tile, std::size_t window_bytes) {
  for (std::size_t slot = 0; slot < launch.arrays.size(); ++slot) {
    const Step& step = summary.arrays[slot];
    const ArrayArgument& array = launch.arrays[slot];
    if (step.kind == StepKind::iota) continue;
    const Footprint range = array_footprint(tile, array);
    if (range.last - range.first < max_span(step.dtype, window_bytes)) continue;
    const auto span = [&](std::size_t axis) {
      return std::abs(array.strides[axis]) * (tile[axis] - 1);
    };
    std::size_t widest = 0;
    for (std::size_t axis = 1; axis < (summary.is_row_plan ? launch.row_axes : tile.size());
         ++axis) {
      if (span(axis) > span(widest)) widest = axis;
    }
    return widest;
  }
  return std::nullopt;
}

// Whether the tile has too many points, or too many rows for its partial results.
bool is_too_large(const Launch& launch, const Shape& tile, std::size_t window_bytes) {
  if (element_count(tile) > max_points) return true;
  std::int64_t rows = 1;
  std::int64_t pieces = 1;
  for (std::size_t axis = 0; axis < tile.size(); ++axis) {
    if (axis < launch.row_axes) {
      rows *= tile[axis];
    } else {
      pieces *= ceil_divide(launch.extents[axis], tile[axis]);
    }
  }
  return rows > 1 && pieces > 1 &&
         rows * pieces > max_span(complex128, std::min(window_bytes, max_partial_bytes));
}

}  // namespace

std::int64_t max_span(DType dtype, std::size_t window_bytes) {
  return static_cast<std::int64_t>(
      std::min<std::size_t>(window_bytes / itemsize(dtype), max_points));
}

Footprint array_footprint(const Shape& extents, const ArrayArgument& array) {
  Footprint range = footprint(extents, array.strides, array.offset);
  const std::int64_t reach = array.gather_stride * (array.gather_extent - 1);
  (reach < 0 ? range.first : range.last) += reach;
  return range;
}

bool has_wide_rows(const Launch& launch, const Step& step, std::size_t window_bytes) {
  Shape row = launch.extents;
  std::fill_n(row.begin(), launch.row_axes, 1);
  const Footprint range = array_footprint(row, launch.arrays[step.slot]);
  return uses_block(step) && range.last - range.first >= max_span(step.dtype, window_bytes);
}

Shape tile_extents(const Summary& summary, const Launch& launch, std::size_t window_bytes) {
  Shape tile = launch.extents;
  for (;;) {
    std::optional<std::size_t> axis = too_wide_axis(summary, launch, tile, window_bytes);
    if (!axis && !is_too_large(launch, tile, window_bytes)) return tile;
    if (!axis)
      axis = std::ranges::find_if(tile, [](auto extent) { return extent > 1; }) - tile.begin();
    // Cutting at powers of two keeps every piece as aligned as the whole.
    tile[*axis] =
        static_cast<std::int64_t>(std::bit_floor(static_cast<std::uint64_t>(tile[*axis] - 1)));
  }
}

std::vector<Launch> cut(const Launch& launch, const Shape& tile, std::size_t first,
                        std::size_t end) {
  std::vector<Launch> pieces{launch};
  for (std::size_t axis = first; axis < end; ++axis) {
    std::vector<Launch> finer;
    for (const Launch& piece : pieces) {
      for (std::int64_t start = 0; start < launch.extents[axis]; start += tile[axis]) {
        Launch& slice = finer.emplace_back(piece);
        slice.extents[axis] = std::min(tile[axis], launch.extents[axis] - start);
        for (ArrayArgument& array : slice.arrays) array.offset += start * array.strides[axis];
      }
    }
    pieces = std::move(finer);
  }
  return pieces;
}

}  // namespace trine::detail::gpu
