#include "cpu/prefetcher.hpp"

#include <algorithm>
#include <cstdlib>

namespace trine::detail::cpu {

namespace {

// A row plan fetches the next block of rows, and any other the next tile.
std::size_t axis_ahead(const Code& code, const Launch& launch, const Tiling& tiling) {
  if (code.sweeps() == 1) return tiling.moving_axis;
  for (std::size_t axis = launch.row_axes; axis-- > 0;) {
    if (launch.extents[axis] > tiling.step(axis)) return axis;
  }
  return no_axis;
}

bool is_worth_fetching(const ArrayArgument& array, const Access& access, const Launch& launch,
                       const Tiling& tiling) {
  constexpr std::int64_t likely_cached = 2 << 20;
  const std::int64_t item = width_of(access.format) * access.parts;
  std::int64_t bytes = item;
  for (std::size_t axis = 0; axis < launch.extents.size(); ++axis) {
    if (array.strides[axis] < 0) return false;
    bytes += array.strides[axis] * (launch.extents[axis] - 1) * item;
  }
  return bytes > likely_cached &&
         Stretches(strides_of(array, {}, tiling), tiling.tile, item).is_dense;
}

}  // namespace

Streams find_streams(const Code& code, const Launch& launch, const Tiling& tiling) {
  Streams streams;
  streams.axis = axis_ahead(code, launch, tiling);
  if (streams.axis == no_axis || code.loops < 2) return streams;
  for (const Traffic& each : code.traffic) {
    const bool has_memory = each.action != Action::number && each.action != Action::repeat;
    if (!has_memory || each.is_for_rows || each.action == Action::gather) continue;
    const ArrayArgument& array = launch.arrays[each.access.slot];
    if (array.strides[streams.axis] == 0 || !is_worth_fetching(array, each.access, launch, tiling))
      continue;
    // Of a stencil's loads only the foremost meets new memory.
    Access* const end = streams.arrays.data() + streams.count;
    Access* const same = std::find_if(streams.arrays.data(), end, [&](const Access& access) {
      const ArrayArgument& other = launch.arrays[access.slot];
      return other.storage == array.storage && other.strides == array.strides;
    });
    if (same != end) {
      if (launch.arrays[same->slot].offset < array.offset) *same = each.access;
    } else if (streams.count < Streams::capacity) {
      streams.arrays[streams.count++] = each.access;
    }
  }
  return streams;
}

void Prefetcher::begin_tile(const Launch& launch, const Place& place, std::int64_t earlier_loops) {
  for (std::size_t i = 0; i < streams_.count; ++i) {
    const Access& access = streams_.arrays[i];
    const ArrayArgument& array = launch.arrays[access.slot];
    const std::int64_t item = width_of(access.format) * access.parts;
    const Stretches stretches(strides_of(array, {}, place), place.tile, item);
    // A stretch that does not start a line reaches into one more.
    const std::int64_t lines =
        ceil_divide(stretches.bytes, cache_line) + (stretches.count > 1 ? 1 : 0);
    const std::int64_t lines_per_step = ceil_divide(lines * stretches.count, loops_);
    const std::int64_t done = earlier_loops * lines_per_step;
    const std::int64_t stretch = done < lines ? 0 : done / lines;
    const std::int64_t stride = stretches.count > 1 ? stretches.stride : lines * cache_line;
    const std::uintptr_t start =
        reinterpret_cast<std::uintptr_t>(array.storage->handle()) + stretch * stride +
        (offset_at(array, place) + ahead_ * array.strides[streams_.axis]) * item;
    cursors_[i] = {start + (done - stretch * lines) * cache_line, start + lines * cache_line,
                   lines * cache_line, stride, lines_per_step};
  }
}

}  // namespace trine::detail::cpu
