// The routines of sparse matrices.
//
// All views are contiguous, with any offset. A job's indices are all int32 or all int64, unless it
// says otherwise, and are known to be in range. Its values have one wide_dtype.
#pragma once

#include <cstdint>

#include "core/storage.hpp"

namespace trine::detail {

/// A GPU shares out a matrix by its merge path (Merrill and Garland's method): the list of each
/// row's entries followed by that row's end. A tile is this many items of the list.
inline constexpr std::int64_t sparse_tile = 896;

/// out = a @ dense, for a matrix of compressed rows. The order of each sum depends on the shapes
/// and `starts` alone.
///
/// If `dense` and `indices` have no storage, out (rows, 1) is the sum of each row's values.
struct SparseMatmul {
  BufferView starts;   ///< (rows + 1).
  BufferView indices;  ///< (entries).
  BufferView values;   ///< (entries).
  /// (tiles + 1), of either index dtype: how many rows end before each tile, and then all of them.
  /// Only a GPU is given it.
  BufferView tile_rows;
  BufferView dense;  ///< (columns, width).
  BufferView out;    ///< (rows, width).
};

/// Where some places would merge into a matrix of compressed rows with rising indices. The result
/// is the position of the entry at that place, or else the complement (~) of the position that such
/// an entry would take.
struct LocateEntries {
  BufferView starts;
  BufferView indices;
  BufferView rows;       ///< (places).
  BufferView columns;    ///< (places).
  BufferView positions;  ///< (places).
};

/// The product of two matrices of compressed rows, in two calls. The first has no `indices`, and
/// fills `starts`, or on a GPU `lengths`. The second reads `starts`, and fills `indices`, which
/// rise in each row, and `values`.
///
/// A GPU takes only short rows of a, int32 indices, and arrays that each fit a binding.
struct SparseProduct {
  static constexpr std::int64_t longest_gpu_row = 32;

  struct Factor {
    BufferView starts;
    BufferView indices;
    BufferView values;
  };
  Factor a;
  Factor b;
  std::int64_t columns = 0;  ///< Of b.
  BufferView starts{};       ///< (rows + 1); int64 on the CPU.
  BufferView indices{};
  BufferView values{};

  // Only a GPU is given these.
  std::uint32_t longest_row = 0;  ///< Of a.
  /// For each entry of a, where the row of b that it names begins and ends. It stands in for
  /// `a.indices` and `b.starts`.
  BufferView ranges{};
  BufferView lengths{};  ///< (rows): the entries in each row of the product.
};

/// A stable counting sort. A GPU may leave it unset.
struct CompressEntries {
  BufferView keys;    ///< (entries), each below the extent.
  BufferView starts;  ///< (extent + 1): how many keys are below each number.
  BufferView order;   ///< (entries): the positions that sort the keys.
};

}  // namespace trine::detail
