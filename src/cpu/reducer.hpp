// Reducing tiles, for one reduce step.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "cpu/loops/product_folds.hpp"
#include "cpu/machine.hpp"

namespace trine::detail::cpu {

/// Partial results: an array for each part of an accumulator, `pitch` bytes apart. Each has room
/// for a granule past its elements.
struct Partials {
  std::byte* data = nullptr;
  std::int64_t pitch = 0;

  std::byte* operator[](std::size_t part) const {
    return data + static_cast<std::int64_t>(part) * pitch;
  }
  Partials from(std::size_t part) const { return {(*this)[part], pitch}; }
  static std::int64_t pitch_for(std::int64_t elements) {
    return (round_up(elements, granule) + granule) * 8;
  }
};

/// A tile of values to reduce. Each part's columns lie side by side, but for positions that are
/// searched.
struct Values {
  static constexpr std::size_t max_parts = 3;

  std::array<Window, max_parts> parts;
  Tile tile;
  bool along_rows;      ///< Whether it gives one result for each row, or one for each column.
  bool positions_rise;  ///< Whether the positions are known to rise along the reduced axis.
  std::optional<Window> factor{};  ///< What a sum's one part has yet to be multiplied by.

  std::int64_t results() const { return along_rows ? tile.rows : tile.columns; }
};

/// Reductions of real numbers, and sums of complex ones, have loops of their own. The rest are
/// scalar::combine, run on the halves of a tile.
class Reducer {
 public:
  Reducer(const Plan& plan, const Step& step);

  /// What one thread needs to use a reducer.
  struct Workspace {
    Partials tile;  ///< Room for every part of a tile. Reducers may share it.
    Machine* combiner;
  };
  /// Null if the reducer needs no combiner.
  const Code* combine_code() const { return combine_ ? &*combine_ : nullptr; }

  std::size_t parts() const { return types_.size(); }
  std::int64_t width(std::size_t part) const { return width_of(types_[part]); }

  /// Whether fold would find the extremes first, and then look up one position for each.
  bool searches(const Values& values) const {
    return can_search_ && values.positions_rise && values.tile.columns >= granule &&
           values.results() < values.tile.size();
  }
  /// Lays a window's tile out with no gaps.
  Window pack(std::byte* to, const Window& from, Tile tile, std::size_t part) const;

  /// With `onto` set, the results are combined with those that are there.
  void fold(Partials results, const Values& values, bool onto, const Workspace& workspace) const;
  void merge(Partials results, Partials later, std::int64_t count,
             const Workspace& workspace) const;

 private:
  using Pointers = std::array<const std::byte*, Values::max_parts>;

  Pointers pointers(Partials partials, std::int64_t offset = 0) const;
  void pack_columns(std::byte* to, const Values& values, std::size_t part) const;
  void fold_parts(Partials results, const Values& values, bool onto, Partials spare) const;
  void search_rows(Partials results, const Values& values) const;
  void search_columns(Partials results, const Values& values) const;
  void fold_by_halves(const Values& values, const Workspace& workspace) const;
  void combine(Partials results, const Pointers& later, std::int64_t count,
               Machine& combiner) const;

  std::vector<scalar::Type> types_;
  std::array<const Transfers*, Values::max_parts> transfers_{};
  Folds folds_{};
  ProductFolds product_folds_{};
  std::optional<Code> combine_;
  bool can_search_ = false;
};

}  // namespace trine::detail::cpu
