// The vector loops of linear algebra, for float32 and float64.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/linalg.hpp"

namespace trine::detail::cpu {

/// The most rows and columns of a small matrix.
inline constexpr std::int64_t small_order = 32;
/// The most columns for which Jacobi's methods beat LAPACK's.
inline constexpr std::int64_t jacobi_order = 16;

/// Neighbours in a batch, at most one for each lane of a vector.
struct MatrixGroup {
  std::int64_t first;
  std::int64_t count;
};

/// Does a job for a group of small matrices at once. No result depends on its neighbours. Returns a
/// bit for each matrix that it leaves to LAPACK, whose scale or rank needs more care.
template <class Job>
using GroupLoop = std::uint32_t (*)(const Job& job, MatrixGroup group);

/// For a column-major matrix and contiguous vectors.
using VectorProduct = void (*)(std::int64_t rows, std::int64_t columns, const void* a,
                               std::int64_t leading, const void* x, void* y);

struct MatrixLoops {
  std::int64_t lanes;
  GroupLoop<LuFactor> lu_factor;
  GroupLoop<Solve> solve;
  GroupLoop<Cholesky> cholesky;
  GroupLoop<TriangularSolve> triangular_solve;
  GroupLoop<Qr> qr;
  GroupLoop<Svd> svd;
  GroupLoop<Eigh> eigh;
  /// y += a x, in one pass, for the first `columns` of the lower triangle of a symmetric matrix and
  /// their mirror image.
  VectorProduct add_symmetric_product;
  VectorProduct add_columns;  ///< y += a x
  VectorProduct dot_columns;  ///< y = a^T x
};
const MatrixLoops& find_matrix_loops(DType dtype);

}  // namespace trine::detail::cpu
