// Sums, counts and norms of a sparse matrix, as dense tensors. As in NumPy, axis 0 gives a result
// for each column, axis 1 one for each row, and no axis a 0-d one. A bad axis throws ValueError.
// None of these waits for the device.
#pragma once

#include <optional>

#include "trine/export.hpp"
#include "trine/linalg/norms.hpp"
#include "trine/sparse/matrix.hpp"

namespace trine::sparse {

/// In the dtype of trine::sum.
TRINE_API Tensor sum(const Matrix& a, std::optional<Axis> axis = {},
                     std::optional<DType> dtype = {});
/// In the dtype of trine::mean. It counts the zeros too.
TRINE_API Tensor mean(const Matrix& a, std::optional<Axis> axis = {},
                      std::optional<DType> dtype = {});
/// It counts the zeros too, and is NaN if an element is. Throws ValueError over an empty axis.
TRINE_API Tensor max(const Matrix& a, std::optional<Axis> axis = {});
/// As max, for the smallest.
TRINE_API Tensor min(const Matrix& a, std::optional<Axis> axis = {});
/// The sum of a.diagonal(offset).
TRINE_API Tensor trace(const Matrix& a, AnyInteger offset = 0);

/// The entries that are not zero.
TRINE_API Tensor count_nonzero(const Matrix& a, std::optional<Axis> axis = {});
/// The entries, stored zeros included.
TRINE_API Tensor count_entries(const Matrix& a, std::optional<Axis> axis = {});

/// The options of sparse::norm.
struct NormOptions {
  /// With an axis it is the p of a vector norm, from 0 to infinity, and 2 by default. With none it
  /// is frobenius, the default, or 1, -1, infinity or -infinity, as for linalg::matrix_norm.
  std::optional<linalg::NormOrder> ord{};
};
/// The norm of each column or row, or of the matrix. It overflows or underflows only if the result
/// does. Throws ValueError for any other order.
TRINE_API Tensor norm(const Matrix& a, std::optional<Axis> axis = {},
                      const NormOptions& options = {});

/// matrix = diag(row_factors) @ a @ diag(column_factors).
struct Equilibration {
  Matrix matrix;
  Tensor row_factors;
  Tensor column_factors;
};
/// Scales the rows, and then the columns, so that the largest modulus in each is 1, as LAPACK's
/// geequ does. One that has only zeros, or a value that is not finite, gets the factor 1. To solve
/// a x = b, solve matrix y = row_factors * b and take x = column_factors * y.
TRINE_API Equilibration equilibrate(const Matrix& a);

}  // namespace trine::sparse
