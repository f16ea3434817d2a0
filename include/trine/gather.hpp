// Reading and writing at positions that tensors give. Positions are integers of any dtype, and
// negative ones count from the end. One out of range throws IndexError: on the CPU at once, on a
// GPU by the next read. Nothing is written then. Reads fuse into whatever uses them.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// x's entries at the indices along an axis. The indices have as many axes as x, and the other axes
/// broadcast. With std::nullopt, x is flattened.
TRINE_API Tensor take_along_axis(Tensor x, Tensor indices, std::optional<Axis> axis = -1);
/// The entries of x whose leading indices are listed along the last axis of `indices`.
TRINE_API Tensor gather_nd(Tensor x, Tensor indices);
/// The rows of a matrix at the indices.
TRINE_API Tensor embedding(Tensor indices, Tensor weight);

// Where positions repeat, the last value in row-major order stays.

/// Writes where take_along_axis reads. The values broadcast to the indices.
TRINE_API void put_along_axis(Tensor& x, Tensor indices, Operand values, std::optional<Axis> axis);
/// Writes the flattened values, repeated as needed, at row-major positions of x.
TRINE_API void put(Tensor& x, Tensor indices, Operand values);

// Combining values that meet.

/// How scatter_reduce does that.
enum class ScatterReduction : std::uint8_t { sum, mean, max, min, prod };
/// x with each of the values combined into the entry that its index names along the axis, as in
/// PyTorch. Without `include_self`, an entry that gets any value forgets its own. The same call
/// gives the same bits from run to run.
TRINE_API Tensor scatter_reduce(Tensor x, Axis axis, Tensor indices, Operand values,
                                ScatterReduction reduction, bool include_self = true);

// These wait for the device, to learn the length of their result.

/// The options of bincount. The result has at least `minlength` entries.
struct BincountOptions {
  std::optional<Tensor> weights{};  ///< Summed in place of ones, in float64.
  std::int64_t minlength = 0;
};
/// How often each number from 0 to the largest occurs in a vector of integers. Throws ValueError
/// for a negative one.
TRINE_API Tensor bincount(Tensor x, const BincountOptions& options = {});

/// For each axis, the indices of the nonzero elements in row-major order. Throws ValueError for a
/// 0-d tensor.
TRINE_API std::vector<Tensor> nonzero(Tensor x);
/// The same as one row for each element.
TRINE_API Tensor argwhere(Tensor x);

}  // namespace trine
