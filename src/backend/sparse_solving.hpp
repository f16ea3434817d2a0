// The routines that solve with a sparse triangle.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "core/storage.hpp"

namespace trine::detail {

/// Neighbouring rows, none of which needs another's result.
struct RowLevel {
  static constexpr std::int32_t largest_team = 256;

  std::int32_t rows = 0;
  std::int32_t team = 1;  ///< The GPU threads that suit each row: a power of two.
};

/// For each row in turn, x[i] = (b[i] - the sum of value * x[column]) * w, where i and w are the
/// column and the value of the row's last entry, and the sum is over its others. Those name only
/// results of earlier rows.
///
/// All views are contiguous. values, b and x have one dtype: float32, float64, complex64 or
/// complex128. The others are int32.
struct SparseTriangularSolve {
  BufferView starts;  ///< (n + 1): where each row's entries begin.
  BufferView columns;
  BufferView values;
  BufferView b;  ///< (n, r), with any offset.
  BufferView x;  ///< (n, r)
  /// These cover the rows. On the CPU there may be none, and the rows are then taken one by one.
  std::shared_ptr<const std::vector<RowLevel>> levels;
  BufferView level_starts;  ///< For a GPU: the row at which each level begins, and then n.
};

/// One solve with a triangle of a square matrix of compressed rows, for which the device finds an
/// order itself. The diagonal has no zero unless ones stand in for it. The dtypes are as above, and
/// all views are contiguous vectors.
struct UnorderedTriangularSolve {
  BufferView starts;
  BufferView columns;
  BufferView values;
  BufferView b;
  BufferView x;
  bool is_lower = true;
  bool has_unit_diagonal = false;
};

}  // namespace trine::detail
