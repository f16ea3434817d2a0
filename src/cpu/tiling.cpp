#include "cpu/tiling.hpp"

#include <bit>
#include <cstdlib>
#include <limits>
#include <utility>

#include "core/text.hpp"
#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

namespace {

// The costs here are in cycles. They need only rank the choices.

double copying_cost(const Window& window, Tile tile) {
  const auto size = static_cast<double>(tile.size());
  if (window.is_uniform() || window.is_packed(tile)) return 0;
  if (std::abs(window.column_stride) <= 1) return 3.0 * static_cast<double>(tile.rows) + size / 6;
  const bool transposes =
      window.row_stride == 1 && (tile.rows >= 4 || window.column_stride == tile.rows);
  return (transposes ? 0.5 : 1.2) * size + 3.0 * static_cast<double>(tile.rows);
}

// Each separate stretch of memory begins with a cache miss that no prefetcher foresees.
double scattering_cost(const Window& window, Tile tile, std::int64_t width) {
  std::pair near{std::abs(window.column_stride) * width, tile.columns};
  std::pair far{std::abs(window.row_stride) * width, tile.rows};
  if (near.first == 0 || (far.first != 0 && far.first < near.first)) std::swap(near, far);
  if (far.first == 0) far.second = 1;
  if (near.first >= cache_line) return 10.0 * static_cast<double>(near.second * far.second);
  const bool has_gaps = far.first >= near.first * near.second + cache_line;
  return has_gaps ? 20.0 * static_cast<double>(far.second) : 0;
}

double cost_per_element(const Code& code, const Launch& launch, const Tiling& tiling) {
  const Tile tile = tiling.tile;
  const auto size = static_cast<double>(tile.size());
  double cost = code.cycles_for(tile);
  for (const Instruction& instruction : code.instructions) {
    if (instruction.transfers == nullptr) continue;
    const Access& access = instruction.access;
    const Window window = strides_of(launch.arrays[access.slot], {}, tiling);
    if (instruction.action == Action::number) {
      cost += 3.0 * static_cast<double>(tile.rows);
    } else {
      const double copying = copying_cost(window, tile);
      cost += instruction.loads_by_rows(window, tile)
                  ? std::min(copying, 12.0 * static_cast<double>(tile.rows))
                  : copying;
      cost += scattering_cost(window, tile, width_of(access.format) * access.parts);
    }
    // A gather whose index is the same all over the tile is a plain load.
    if (instruction.action == Action::gather && window.column_stride != 0 && tile.rows > 1)
      cost += size;
  }
  const bool folds_rows =
      tiling.column_axis >= launch.row_axes && tiling.row_axis < launch.row_axes;
  const double folding = folds_rows ? std::min(8.0 * static_cast<double>(tile.rows), size) : 0;
  return (cost + (60 + folding) * static_cast<double>(code.results.size())) / size;
}

// Whole granules where the axis allows, since only those are written in place.
std::int64_t cut(std::int64_t extent, std::int64_t most, std::int64_t other_side) {
  if (extent <= most) return extent;
  const auto bits = static_cast<std::uint64_t>(other_side | granule);
  const std::int64_t multiple = granule >> std::countr_zero(bits);
  return most >= multiple ? most & -multiple : most;
}

}  // namespace

Tiling choose_tiling(const Code& code, const Launch& launch) {
  const Shape& extents = launch.extents;
  const std::int64_t capacity = code.capacity();
  if (extents.empty()) return {};
  if (extents.size() == 1) return {no_axis, 0, {1, std::min(extents[0], capacity)}};
  constexpr std::int64_t too_small_to_matter = 256;
  if (extents.size() == 2 && extents[0] * extents[1] <= too_small_to_matter) {
    return {0, 1, {extents[0], extents[1]}};
  }

  Tiling best;
  double lowest = std::numeric_limits<double>::infinity();
  const auto consider = [&](const Tiling& tiling) {
    if (const double cost = cost_per_element(code, launch, tiling); cost < lowest) {
      lowest = cost;
      best = tiling;
    }
  };
  constexpr std::int64_t square_side = 32;
  for (std::size_t column_axis = extents.size(); column_axis-- > 0;) {
    const std::int64_t width = extents[column_axis];
    for (std::size_t row_axis = extents.size(); row_axis-- > 0;) {
      if (row_axis == column_axis) continue;
      const std::int64_t height = extents[row_axis];
      consider({row_axis, column_axis, {1, std::min(width, capacity)}});
      if (2 * width <= capacity) {
        consider({row_axis, column_axis, {cut(height, capacity / width, width), width}});
      }
      if (width > square_side) {
        const std::int64_t rows = cut(height, capacity / square_side, 1);
        consider({row_axis, column_axis, {rows, cut(width, capacity / rows, 1)}});
      }
    }
  }
  return best;
}

std::string to_string(const Tiling& tiling) {
  return text_of(instruction_set(), " loops over tiles of ", tiling.tile.rows, " x ",
                 tiling.tile.columns, '\n');
}

}  // namespace trine::detail::cpu
