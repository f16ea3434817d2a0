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
  if (streams.axis == no_axis) return streams;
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
  // With so few loops each one waits for memory, and the processor's own prefetching does better.
  if (static_cast<std::int64_t>(streams.count) >= code.loops) streams.count = 0;
  return streams;
}

Prefetcher::Prefetcher(const Streams& streams, const Launch& launch, const Tiling& tiling,
                       std::int64_t loops)
    : count_(streams.count) {
  for (std::size_t i = 0; i < count_; ++i) {
    const Access& access = streams.arrays[i];
    const ArrayArgument& array = launch.arrays[access.slot];
    const std::int64_t item = width_of(access.format) * access.parts;
    const Stretches stretches(strides_of(array, {}, tiling), tiling.tile, item);
    const bool is_one = stretches.count == 1;
    // A stretch that does not start a line reaches into one more.
    const std::int64_t lines = ceil_divide(stretches.bytes, cache_line) + (is_one ? 0 : 1);
    const std::int64_t ahead = tiling.step(streams.axis) * array.strides[streams.axis] * item;
    cursors_[i] = {.array = &array,
                   .item = item,
                   .origin = reinterpret_cast<std::uintptr_t>(array.storage->handle()) + ahead,
                   .bytes = lines * cache_line,
                   .stride = is_one ? lines * cache_line : stretches.stride,
                   .lines_per_step = ceil_divide(lines * stretches.count, loops),
                   .next = 0,
                   .end = 0};
  }
}

void Prefetcher::begin_tile(const Place& place, std::int64_t earlier_loops) {
  for (std::size_t i = 0; i < count_; ++i) {
    Cursor& cursor = cursors_[i];
    const std::int64_t done = earlier_loops * cursor.lines_per_step * cache_line;
    const std::int64_t stretch = done < cursor.bytes ? 0 : done / cursor.bytes;
    const std::uintptr_t start =
        cursor.origin + offset_at(*cursor.array, place) * cursor.item + stretch * cursor.stride;
    cursor.next = start + done - stretch * cursor.bytes;
    cursor.end = start + cursor.bytes;
  }
}

}  // namespace trine::detail::cpu
