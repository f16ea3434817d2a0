#include "cpu/tiling.hpp"

#include <bit>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

#include "core/text.hpp"
#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

namespace {

// What a tile's registers may take of the L1 cache, and a block of rows of the L2 cache.
constexpr std::int64_t tile_bytes = 30 << 10;
constexpr std::int64_t block_bytes = 256 << 10;

// With several sweeps each has few registers in use, and the steps for a row's totals cost as much
// for one row as for sixteen. So a tile may be this many times as large.
std::int64_t largeness(const Code& code) { return code.sweeps() > 1 ? 2 : 1; }

double real(std::int64_t count) { return static_cast<double>(count); }

bool are_arrays_in_order(const Launch& launch) {
  return std::ranges::all_of(launch.arrays, [](const ArrayArgument& array) {
    return std::abs(array.strides.back()) <= 1;
  });
}

std::int64_t footprint_of(const Code& code, const Launch& launch) {
  const bool is_in_place = !code.sums.empty() && launch.extents.back() >= Tiling::long_row &&
                           are_arrays_in_order(launch);
  return is_in_place ? code.footprint.in_place : code.footprint.all;
}

// Estimates the cycles that a tiling takes for each element. They need only rank the choices.
class TilingCosts {
 public:
  TilingCosts(const Code& code, const Launch& launch, const Roles& roles)
      : code_(code),
        launch_(launch),
        roles_(roles),
        row_length_(launch.row_length()),
        footprint_(footprint_of(code, launch)) {}

  double of(const Tiling& tiling) const {
    const Tile tile = tiling.tile;
    const Tile padded{tile.rows,
                      tiling.is_by_rows ? round_up(tile.columns, granule) : tile.columns};
    double cost = code_.cycles_for(padded) + folding(tiling);
    if (tiling.is_by_rows) cost += 6 * real(code_.loops * tile.rows);
    std::int64_t resident = footprint_ * padded.size();
    for (const Traffic& each : code_.traffic) {
      if (!each.is_for_rows) cost += moving(each, tiling, resident);
    }
    if (3 * resident > 4 * tile_bytes * largeness(code_))
      cost += code_.cycles * real(padded.size()) / 2;
    return cost / real(tile.size());
  }

 private:
  static double copying(const Window& window, Tile tile, bool is_field) {
    const double size = real(tile.size());
    if (std::abs(window.column_stride) <= 1) return 4 * real(tile.rows) + size / 6;
    const bool transposes =
        window.row_stride == 1 && (tile.rows >= 4 || window.column_stride == tile.rows);
    if (is_field && tile.columns >= granule) return 0.4 * size + 10 * real(tile.rows);
    return (transposes ? 0.4 : 1.2) * size + 3 * real(tile.rows);
  }

  // Each separate stretch of a large array begins with a cache miss that the processor does not
  // foresee.
  double scattering(const Traffic& traffic, const Window& window, Tile tile) const {
    if (traffic.action == Action::number || traffic.action == Action::repeat) return 0;
    const Role role = roles_.at(traffic.access.slot);
    if (role.field > 0) return 0;
    const std::int64_t item = width_of(traffic.access.format) * traffic.access.parts;
    const Stretches stretches(window, tile, item);
    if (stretches.is_dense && stretches.count == 1) return 0;
    const Footprint span =
        footprint(launch_.extents, launch_.arrays[traffic.access.slot].strides, 0);
    if ((span.last - span.first) * item < tile_bytes && traffic.action != Action::gather) return 0;
    if (stretches.is_dense) return 30 * real(stretches.count);
    return 10 * real((window.row_stride != 0 ? tile.rows : 1) *
                     (window.column_stride != 0 ? tile.columns : 1));
  }

  // Adds to `resident` what a register that outlasts the tile holds.
  double moving(const Traffic& traffic, const Tiling& tiling, std::int64_t& resident) const {
    const Access& access = traffic.access;
    const bool is_repeat = traffic.action == Action::repeat;
    const Window window = is_repeat ? strides_of_rows(launch_, tiling)
                                    : strides_of(launch_.arrays[access.slot], {}, tiling);
    Tile tile = tiling.tile;
    if (traffic.action == Action::gather) {
      // An index that is the same all along a row makes a gather a plain load.
      const bool is_by_row = window.column_stride != 0 && (tile.rows == 1 || tiling.is_by_rows);
      const bool is_neighbourly =
          window.column_stride == 0 && launch_.arrays[access.slot].gather_stride == 1;
      if (!is_by_row)
        return real(tile.size()) *
                   (is_neighbourly && tile.columns >= Tiling::long_row ? 0.4 : 1.5) +
               10 * real(tile.rows) + scattering(traffic, window, tile);
    }
    if (window.is_uniform()) return 0;
    if (tiling.is_by_rows && window.row_stride == 0) tile.rows = 1;
    if (tiling.is_by_rows && window.column_stride == 0) tile.columns = granule;
    const std::int64_t loop_length = tiling.is_by_rows ? tile.columns : tile.size();
    const bool is_in_place =
        access.is_plain() && traffic.action != Action::number &&
        (tiling.is_by_rows ? window.column_stride == 1 : window.is_packed(tile)) &&
        (traffic.action != Action::store || loop_length % granule == 0);
    const bool is_field = !is_repeat && roles_.at(access.slot).fields > 1;
    const double cost =
        scattering(traffic, window, tile) +
        (is_in_place
             ? 0
             : copying(window, window.is_packed(tile) ? Tile{1, tile.size()} : tile, is_field));
    const std::size_t axis = tiling.moving_axis;
    if (axis == no_axis) return cost;
    if (is_repeat ? axis < launch_.row_axes : launch_.arrays[access.slot].strides[axis] != 0)
      return cost;
    resident += tile.size() * std::max<std::int64_t>(width_of(access.format), 4);
    return cost * real(tiling.step(axis)) / real(launch_.extents[axis]);
  }

  double folding(const Tiling& tiling) const {
    if (code_.results.empty()) return 0;
    const Tile tile = tiling.tile;
    const bool reduces_columns = tiling.column_axis >= launch_.row_axes;
    const std::int64_t partials = (tiling.row_axis >= launch_.row_axes ? 1 : tile.rows) *
                                  (reduces_columns ? 1 : tile.columns);
    const double size = real(tile.size());
    double each = 60;
    if (reduces_columns)
      each += tile.columns < Tiling::short_row ? 0.7 * size : 14 * real(partials);
    double cost =
        each * real(std::ssize(code_.results)) + code_.cycles_per_partial * real(partials);
    if (code_.sweeps() > 1 && partials * row_length_ * (code_.kept + 2) * 4 > block_bytes) {
      cost +=
          size * std::min(4.0, real(partials * row_length_ * (code_.kept + 2)) / real(block_bytes));
    }
    return cost;
  }

  const Code& code_;
  const Launch& launch_;
  const Roles& roles_;
  std::int64_t row_length_;
  std::int64_t footprint_;
};

// Whether a few loops pass once through large arrays, in order. Short tiles then keep memory busy
// while the loops run.
bool is_streaming(const Code& code, const Launch& launch) {
  return code.results.empty() && (code.loops >= 2 || code.cycles >= 1) && code.loops <= 12 &&
         code.cycles < 2 && launch.extents.back() >= 512 &&
         element_count(launch.extents) >= 1 << 20 && are_arrays_in_order(launch);
}

// The most elements that a tile may have for the registers to stay in the L1 cache. A record's
// fields are all there at once, with the memory that they come from.
std::int64_t capacity_for(const Code& code, const Launch& launch, const Roles& roles) {
  std::int64_t bytes = std::max<std::int64_t>(footprint_of(code, launch), 4);
  for (std::size_t slot = 0; slot < roles.arrays.size(); ++slot) {
    const Strides& strides = launch.arrays[slot].strides;
    if (roles.arrays[slot].fields > 1 && std::ranges::count(strides, 0) == 0) bytes += code.width;
  }
  constexpr std::int64_t step = 128;
  const std::int64_t most = is_streaming(code, launch) ? 8 : 32;
  const std::int64_t fitting =
      std::clamp<std::int64_t>(tile_bytes / bytes / step, 4, most) * step * largeness(code);
  // Threads share out whole tiles, so a few costly elements still make several.
  constexpr double long_tile_cycles = 100000;
  if (code.cycles * real(fitting) < long_tile_cycles) return fitting;
  return std::clamp(element_count(launch.extents) / 16 / step * step, 2 * step, fitting);
}

// Cuts an axis into pieces of about equal length. The tile is whole granules where the axis allows,
// since only those are written in place.
std::int64_t cut(std::int64_t extent, std::int64_t most, std::int64_t other_side) {
  if (extent <= most) return extent;
  const auto bits = static_cast<std::uint64_t>(other_side | granule);
  const std::int64_t multiple = granule >> std::countr_zero(bits);
  if (most < multiple) return most;
  return round_up(ceil_divide(extent, ceil_divide(extent, most & -multiple)), multiple);
}

Tiling with_moving_axis(Tiling tiling, const Shape& extents) {
  for (std::size_t axis = 0; axis < extents.size(); ++axis) {
    if (extents[axis] > tiling.step(axis)) tiling.moving_axis = axis;
  }
  return tiling;
}

// Calls visit(tile, is_by_rows) for the tiles worth trying on two axes.
template <class Visitor>
void for_each_tile(Tile space, std::int64_t capacity, const Visitor& visit) {
  const auto [height, width] = space;
  visit({1, cut(width, capacity, 1)}, false);
  if (2 * width <= capacity) visit({cut(height, capacity / width, width), width}, false);
  if (width < Tiling::long_row) return;
  if (const std::int64_t rows = capacity / round_up(width, granule); rows > 1)
    visit({cut(height, rows, granule), width}, true);
  for (const std::int64_t side : {256, 64, 32}) {
    if (width <= side || 2 * side > capacity) continue;
    const std::int64_t rows = cut(height, capacity / side, granule / 4);
    visit({rows, cut(width, capacity / rows, 1)}, true);
    if (side == 32) visit({rows, cut(width, capacity / rows, 1)}, false);
    if (rows == height) return;
  }
}

}  // namespace

Stretches::Stretches(const Window& window, Tile tile, std::int64_t item) {
  std::pair near{std::abs(window.column_stride) * item, tile.columns};
  std::pair far{std::abs(window.row_stride) * item, tile.rows};
  if (near.first == 0 || (far.first != 0 && far.first < near.first)) std::swap(near, far);
  is_dense = near.first <= 2 * cache_line;
  bytes = std::max(near.first * near.second, item);
  stride = far.first;
  if (stride >= bytes + cache_line) {
    count = far.second;
  } else if (stride > 0) {
    bytes += stride * (far.second - 1);
  }
}

Tiling choose_tiling(const Code& code, const Launch& launch, const Roles& roles) {
  const Shape& extents = launch.extents;
  constexpr std::int64_t too_small_to_matter = 256;
  if (extents.empty()) return {};
  if (extents.size() == 1 && extents[0] <= too_small_to_matter)
    return {no_axis, 0, {1, extents[0]}};
  if (extents.size() == 2 && extents[0] * extents[1] <= too_small_to_matter) {
    return {0, 1, {extents[0], extents[1]}};
  }
  const std::int64_t capacity = capacity_for(code, launch, roles);
  if (extents.size() == 1) {
    return with_moving_axis({no_axis, 0, {1, std::min(extents[0], capacity)}}, extents);
  }

  const TilingCosts costs(code, launch, roles);
  Tiling best;
  double lowest = std::numeric_limits<double>::infinity();
  for (std::size_t column_axis = extents.size(); column_axis-- > 0;) {
    for (std::size_t row_axis = extents.size(); row_axis-- > 0;) {
      if (row_axis == column_axis) continue;
      for_each_tile({extents[row_axis], extents[column_axis]}, capacity,
                    [&](Tile tile, bool is_by_rows) {
                      const Tiling tiling =
                          with_moving_axis({row_axis, column_axis, tile, is_by_rows}, extents);
                      if (const double cost = costs.of(tiling); cost < lowest) {
                        lowest = cost;
                        best = tiling;
                      }
                    });
    }
  }
  return best;
}

std::string to_string(const Tiling& tiling) {
  return text_of(instruction_set(), " loops over tiles of ", tiling.tile.rows, " x ",
                 tiling.tile.columns, tiling.is_by_rows ? ", row by row\n" : "\n");
}

}  // namespace trine::detail::cpu
