// Building sparse matrices from diagonals and from other matrices, as scipy.sparse does. The
// results are csr unless a format is given. Operands on different devices throw ValueError.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trine/export.hpp"
#include "trine/sparse/matrix.hpp"

namespace trine::sparse {

/// The options of eye_array.
struct EyeOptions {
  std::int64_t k = 0;  ///< The diagonal that holds the ones; positive is above the main one.
  std::optional<DType> dtype{};
  Format format = Format::csr;
  std::optional<Device> device{};
};
/// A matrix with ones on one diagonal.
TRINE_API Matrix eye_array(AnyInteger rows, AnyInteger columns, const EyeOptions& options = {});
TRINE_API Matrix eye_array(AnyInteger rows, const EyeOptions& options = {});

/// The options of diags_array.
struct DiagsOptions {
  std::optional<Shape> shape{};  ///< By default the square that the first diagonal fits exactly.
  Format format = Format::csr;
  std::optional<DType> dtype{};
  std::optional<Device> device{};  ///< For diagonals that are all numbers.
};
/// A matrix with each diagonal at its offset, positive being above the main one. A diagonal is a
/// vector of its length, or one value for all of it: `diags_array({-1.0, 2.0, -1.0}, {-1, 0,
/// 1}, {.shape = Shape{n, n}})`. Every place on it gets an entry, and values past its end
/// are not used. Throws ValueError for too few, and for an offset that is repeated or outside the
/// shape.
TRINE_API Matrix diags_array(std::vector<Operand> diagonals, const Shape& offsets = {0},
                             const DiagsOptions& options = {});

/// The Kronecker product.
TRINE_API Matrix kron(const Matrix& a, const Matrix& b, Format format = Format::csr);

// These wait for the device.

/// kron(I, a) + kron(b, I). Throws ValueError unless both are square.
TRINE_API Matrix kronsum(const Matrix& a, const Matrix& b, Format format = Format::csr);

/// The entries on and below diagonal k, in a's format.
TRINE_API Matrix tril(const Matrix& a, AnyInteger k = 0);
/// The entries on and above it.
TRINE_API Matrix triu(const Matrix& a, AnyInteger k = 0);

/// A matrix of rows of blocks, in which std::nullopt is a block with no entries. Throws ValueError
/// if there are no blocks, if the rows' lengths differ, or if blocks that line up differ in extent.
TRINE_API Matrix block_array(const std::vector<std::vector<std::optional<Matrix>>>& blocks,
                             Format format = Format::csr);
/// block_array of one row, of one column, and of a diagonal.
TRINE_API Matrix hstack(const std::vector<Matrix>& blocks, Format format = Format::csr);
TRINE_API Matrix vstack(const std::vector<Matrix>& blocks, Format format = Format::csr);
TRINE_API Matrix block_diag(const std::vector<Matrix>& blocks, Format format = Format::csr);

}  // namespace trine::sparse
