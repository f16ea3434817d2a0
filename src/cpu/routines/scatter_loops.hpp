// The innermost loops of scatter. Their accesses are scattered or run along rows, so memory bounds
// them and they are compiled for one instruction set.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "scalar/op.hpp"
#include "trine/dtype.hpp"

namespace trine::detail::cpu {

/// Some of a scatter's items, in order, for each of `outer` blocks and `inner` columns.
struct Batch {
  /// The target or the values. Offsets and strides count its elements.
  struct Side {
    std::byte* address;
    const std::int64_t* offsets;
    std::int64_t outer_stride;
    std::int64_t inner_stride;
  };

  Side target;
  Side values;
  std::int64_t outer;
  std::int64_t count;
  std::int64_t inner;
};

using ScatterLoop = void (*)(const Batch& batch);

/// For a target and values of that dtype.
ScatterLoop find_scatter_loop(std::optional<Reduction> reduction, DType dtype);

/// The dtype that long sums of a wide_dtype are kept in.
constexpr DType total_dtype(DType dtype) {
  if (dtype == float32) return float64;
  return dtype == complex64 ? complex128 : dtype;
}

/// For sums of a wide_dtype that pass through its total_dtype.
struct TotalLoops {
  /// Makes totals that nothing has been added to.
  void (*clear)(std::byte* totals, std::int64_t count);
  /// Adds values to totals.
  ScatterLoop add;
  /// Adds totals to a target, which is left untouched wherever a total is as `clear` left it.
  ScatterLoop finish;
};
TotalLoops find_total_loops(DType dtype);

}  // namespace trine::detail::cpu
