// Cutting a launch's space into tiles.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "backend/plan.hpp"
#include "cpu/code.hpp"
#include "cpu/roles.hpp"

namespace trine::detail::cpu {

inline constexpr std::size_t no_axis = max_ndim;

/// A tile's rows run along one axis of the space and its columns along another. Where it has one
/// row or one column, that axis may be no_axis.
struct Tiling {
  std::size_t row_axis = no_axis;
  std::size_t column_axis = no_axis;
  Tile tile{};
  /// Whether loops take a tile row by row, with each row whole granules long. Arrays are then read
  /// in place whatever their row stride, and what repeats is computed once. Otherwise loops take
  /// the tile as one packed row.
  bool is_by_rows = false;
  /// The last axis that has several tiles, along which most tiles follow the one before.
  std::size_t moving_axis = no_axis;

  std::int64_t step(std::size_t axis) const {
    if (axis == column_axis) return tile.columns;
    return axis == row_axis ? tile.rows : 1;
  }
  /// Rows shorter than this are turned into columns before they are reduced.
  static constexpr std::int64_t short_row = 8;
  /// Rows shorter than this are always packed.
  static constexpr std::int64_t long_row = 2 * granule;
};

/// The separate stretches of memory that a tile's window covers.
struct Stretches {
  /// The window's strides count items of `item` bytes.
  Stretches(const Window& window, Tile tile, std::int64_t item);

  bool is_dense;  ///< Whether the elements within a stretch are close together.
  std::int64_t count = 1;
  std::int64_t bytes;
  std::int64_t stride;
};

/// One tile, cut short at the edges of the space.
struct Place : Tiling {
  const std::int64_t* index = nullptr;  ///< Of its first element.
};

/// The tiling that is estimated to run the code fastest. It depends on the extents, the strides and
/// the records alone.
Tiling choose_tiling(const Code& code, const Launch& launch, const Roles& roles);

/// One line, for explain.
std::string to_string(const Tiling& tiling);

/// Steps through the tiles of a range of axes in row-major order, within an index of all the axes.
class Grid {
 public:
  Grid(const Launch& launch, const Tiling& tiling, std::size_t first_axis, std::size_t end_axis)
      : extents_(launch.extents.data()), tiling_(tiling), first_(first_axis), end_(end_axis) {}

  std::int64_t size() const {
    std::int64_t tiles = 1;
    for (std::size_t axis = first_; axis < end_; ++axis) tiles *= tiles_along(axis);
    return tiles;
  }

  void seek(std::int64_t* index, std::int64_t tile) const {
    for (std::size_t axis = end_; axis-- > first_;) {
      index[axis] = 0;
      if (tile == 0) continue;
      const std::int64_t tiles = tiles_along(axis);
      index[axis] = tile % tiles * tiling_.step(axis);
      tile /= tiles;
    }
  }

  void advance(std::int64_t* index) const {
    for (std::size_t axis = end_; axis-- > first_;) {
      index[axis] += tiling_.step(axis);
      if (index[axis] < extents_[axis]) return;
      index[axis] = 0;
    }
  }

  Place place(const std::int64_t* index) const {
    const auto cut = [&](std::int64_t length, std::size_t axis) {
      return length == 1 ? 1 : std::min(length, extents_[axis] - index[axis]);
    };
    return {
        {tiling_.row_axis,
         tiling_.column_axis,
         {cut(tiling_.tile.rows, tiling_.row_axis), cut(tiling_.tile.columns, tiling_.column_axis)},
         tiling_.is_by_rows,
         tiling_.moving_axis},
        index};
  }

 private:
  std::int64_t tiles_along(std::size_t axis) const {
    const std::int64_t step = tiling_.step(axis);
    return extents_[axis] <= step ? 1 : ceil_divide(extents_[axis], step);
  }

  const std::int64_t* extents_;
  Tiling tiling_;
  std::size_t first_;
  std::size_t end_;
};

/// The position of a tile's first element in an array, in elements.
inline std::int64_t offset_at(const ArrayArgument& array, const Place& place) {
  std::int64_t offset = array.offset;
  const std::int64_t* strides = array.strides.data();
  for (std::size_t axis = 0; axis < array.strides.size(); ++axis)
    offset += place.index[axis] * strides[axis];
  return offset;
}

/// A window with no address. Along a side of length 1 its stride is 0.
inline Window strides_of(const ArrayArgument& array, const Access& access, const Tiling& tiling) {
  const auto stride = [&](std::int64_t length, std::size_t axis) {
    return length == 1 ? 0 : array.strides[axis] * access.parts;
  };
  return {nullptr, stride(tiling.tile.rows, tiling.row_axis),
          stride(tiling.tile.columns, tiling.column_axis)};
}

/// The same for the values of the launch's rows, which lie packed.
inline Window strides_of_rows(const Launch& launch, const Tiling& tiling) {
  const bool moves_across = tiling.tile.columns > 1 && tiling.column_axis < launch.row_axes;
  const bool moves_down = tiling.tile.rows > 1 && tiling.row_axis < launch.row_axes;
  const std::int64_t row_length = moves_across ? tiling.tile.columns : 1;
  return {nullptr, moves_down ? row_length : 0, moves_across ? 1 : 0};
}

inline Window window_at(const ArrayArgument& array, const Access& access, const Place& place) {
  Window window = strides_of(array, access, place);
  window.address = static_cast<std::byte*>(array.storage->handle()) +
                   (offset_at(array, place) * access.parts + access.part) * width_of(access.format);
  return window;
}

}  // namespace trine::detail::cpu
