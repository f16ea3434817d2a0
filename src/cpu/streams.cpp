#include "cpu/streams.hpp"

#include <algorithm>
#include <cstdlib>

#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

namespace {

// The least size of an array that counts, and what such arrays may take together of the L2 cache
// and of the last cache.
constexpr std::int64_t large_array = 256 << 10;
constexpr std::int64_t likely_near = 1 << 20;
constexpr std::int64_t likely_cached = 24 << 20;

constexpr std::int64_t long_stretch = 16 * cache_line;

// A row plan fetches the next block of rows, and any other the next tile.
std::size_t axis_ahead(const Code& code, const Launch& launch, const Tiling& tiling) {
  if (code.sweeps() == 1) return tiling.moving_axis;
  for (std::size_t axis = launch.row_axes; axis-- > 0;) {
    if (launch.extents[axis] > tiling.step(axis)) return axis;
  }
  return no_axis;
}

std::int64_t item_of(const Access& access) { return width_of(access.format) * access.parts; }

std::int64_t bytes_spanned(const Launch& launch, const Access& access) {
  const Footprint span = footprint(launch.extents, launch.arrays[access.slot].strides, 0);
  return (span.last - span.first + 1) * item_of(access);
}

// The large arrays that tiles load or store. Of a stencil's loads only the foremost meets new
// memory, and stands for the rest.
std::vector<Access> large_arrays(const Code& code, const Launch& launch) {
  std::vector<Access> arrays;
  for (const Traffic& each : code.traffic) {
    if (each.is_for_rows || (each.action != Action::load && each.action != Action::store)) continue;
    if (bytes_spanned(launch, each.access) < large_array) continue;
    const ArrayArgument& array = launch.arrays[each.access.slot];
    const auto same = std::ranges::find_if(arrays, [&](const Access& access) {
      const ArrayArgument& other = launch.arrays[access.slot];
      return other.storage == array.storage && other.strides == array.strides;
    });
    if (same == arrays.end()) {
      arrays.push_back(each.access);
    } else if (launch.arrays[same->slot].offset < array.offset) {
      *same = each.access;
    }
  }
  return arrays;
}

// Whether it reads one array at several shifts.
bool is_stencil(const Code& code, const Launch& launch) {
  const auto shifts = [&](const Traffic& first, const Traffic& second) {
    const ArrayArgument& a = launch.arrays[first.access.slot];
    const ArrayArgument& b = launch.arrays[second.access.slot];
    return first.action == Action::load && second.action == Action::load &&
           a.storage == b.storage && a.strides == b.strides && a.offset != b.offset &&
           a.strides.back() == 1;
  };
  return std::ranges::any_of(code.traffic, [&](const Traffic& first) {
    return std::ranges::any_of(code.traffic,
                               [&](const Traffic& other) { return shifts(first, other); });
  });
}

// A stencil's output is likely the next step's input, and only that half of its memory has to last.
bool should_bypass(const Code& code, const Launch& launch, std::int64_t bytes) {
  return bytes > 2 * likely_cached || (bytes > likely_cached && !is_stencil(code, launch));
}

// It must be an output that nothing else in the launch touches, in long stretches or in
// shorter ones that are whole cache lines, as those of a transposition may be.
bool can_bypass(const Code& code, const Launch& launch, const Tiling& tiling,
                const Access& access) {
  const ArrayArgument& array = launch.arrays[access.slot];
  const Window window = strides_of(array, {}, tiling);
  const Tile tile = tiling.tile;
  const std::int64_t stretch = window.is_packed(tile) ? tile.size() : tile.columns;
  const auto is_whole_lines = [&](std::int64_t elements) {
    return elements * item_of(access) % cache_line == 0;
  };
  const bool is_aligned =
      reinterpret_cast<std::uintptr_t>(array.storage->handle()) % cache_line == 0 &&
      is_whole_lines(array.offset) && is_whole_lines(stretch) &&
      std::ranges::all_of(array.strides, [&](std::int64_t stride) {
        return stride == 1 || is_whole_lines(stride);
      });
  const auto is_its_store = [&](const Traffic& store) { return store.access.slot == access.slot; };
  return access.is_plain() && window.column_stride == 1 &&
         stretch * item_of(access) >= (is_aligned ? long_stretch / 4 : long_stretch) &&
         std::ranges::any_of(code.stores, is_its_store) &&
         std::ranges::count(launch.arrays, array.storage, &ArrayArgument::storage) == 1;
}

Stretches stretches_of(const Launch& launch, const Tiling& tiling, const Access& access) {
  return {strides_of(launch.arrays[access.slot], {}, tiling), tiling.tile, item_of(access)};
}

bool can_fetch(const Launch& launch, const Tiling& tiling, std::size_t axis, const Access& access) {
  const ArrayArgument& array = launch.arrays[access.slot];
  return axis != no_axis && array.strides[axis] != 0 &&
         std::ranges::none_of(array.strides, [](std::int64_t stride) { return stride < 0; }) &&
         stretches_of(launch, tiling, access).is_dense;
}

}  // namespace

Streams find_streams(const Code& code, const Launch& launch, const Tiling& tiling) {
  const std::vector<Access> arrays = large_arrays(code, launch);
  std::int64_t bytes = 0;
  for (const Access& access : arrays) bytes += bytes_spanned(launch, access);
  if (bytes <= likely_near) return {};
  Streams streams;
  streams.axis = axis_ahead(code, launch, tiling);
  const bool bypasses = should_bypass(code, launch, bytes);
  for (const Access& access : arrays) {
    if (bypasses && can_bypass(code, launch, tiling, access)) {
      streams.bypassing.push_back(access.slot);
    } else if (can_fetch(launch, tiling, streams.axis, access)) {
      streams.fetched.push_back(access);
    }
  }
  // So few and cheap loops each wait for memory, and the processor's own prefetching does better,
  // unless a tile is many short stretches of an array that no cache holds.
  const auto is_scattered = [&](const Access& access) {
    const Stretches stretches = stretches_of(launch, tiling, access);
    return bypasses && stretches.count > 1 && stretches.bytes < long_stretch;
  };
  if (std::ssize(streams.fetched) >= code.loops && code.cycles < 1 &&
      std::ranges::none_of(streams.fetched, is_scattered)) {
    streams.fetched.clear();
  }
  return streams;
}

}  // namespace trine::detail::cpu
