// Sparse LU and QR. Factorising and solving run on the host in double precision, so they wait for
// the device and throw CaptureError inside a capture. Results go to the matrix's device.
//
// A matrix with a value that is not finite throws LinAlgError, and one with more than 2^29 rows,
// columns or entries ValueError. Factors that the host cannot hold throw MemoryError.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "trine/export.hpp"
#include "trine/linalg/solving.hpp"
#include "trine/sparse/linear_operator.hpp"
#include "trine/sparse/matrix.hpp"

namespace trine::detail::direct {
struct Factored;
}  // namespace trine::detail::direct

namespace trine::sparse {

using linalg::Transform;

/// How the columns are ordered, to keep the factors sparse.
enum class Ordering : std::uint8_t {
  colamd,  ///< Suits any matrix.
  amd,     ///< Minimum degree on a + a^T: better if that is much like a, and pivots stay diagonal.
  natural,
};

/// The options of splu.
struct SpluOptions {
  Ordering ordering = Ordering::colamd;
  /// From 0 to 1. The diagonal element is the pivot if it is at least this part of the largest.
  double diag_pivot_thresh = 1;
};

/// The factors Pr a Pc = L U of an (n, n) matrix. It is a value that any number of threads may use.
class TRINE_API SparseLu {
 public:
  // There are no moves, so that none is ever without its factors.
  SparseLu(const SparseLu& other) = default;
  SparseLu& operator=(const SparseLu& other) & = default;
  ~SparseLu() = default;

  /// (n, n).
  Shape shape() const;
  /// The matrix's if that is float32, float64 or complex, and otherwise as in trine::linalg.
  DType dtype() const;
  /// The matrix's.
  Device device() const;
  /// The entries of L and U together, without L's diagonal.
  std::int64_t nnz() const;

  /// The x, of b's shape (n) or (n, k), for which the transformed matrix times x is b. Its dtype is
  /// the promotion of this one and b's. It has derivatives in b and in the matrix's values. Throws
  /// ValueError for another shape or device.
  Tensor solve(Tensor b, Transform transform = Transform::none) const;
  /// The matrix's inverse.
  operator LinearOperator() const;

  /// The factors of a matrix that has its entries in the same places, with the same options and no
  /// new ordering. Pivots are chosen afresh. Throws ValueError for other places, and as splu does.
  SparseLu refactor(const Matrix& a) const;

  // L, with ones on its diagonal, and U, as csc matrices. They have no derivative.
  Matrix lower() const;
  Matrix upper() const;

  // Where each of the matrix's rows, and each of its columns, lies in L U: (n) in int32.
  Tensor perm_r() const;
  Tensor perm_c() const;

 private:
  friend struct detail::direct::Factored;
  explicit SparseLu(std::shared_ptr<const detail::direct::Factored> state);

  std::shared_ptr<const detail::direct::Factored> state_;
};

/// Supernodal LU with partial pivoting. Throws ValueError unless the matrix is square, and
/// LinAlgError if a pivot is exactly zero, as it is for a singular matrix unless rounding hides it.
TRINE_API SparseLu splu(const Matrix& a, const SpluOptions& options = {});

/// splu(a).solve(b). As in SciPy, a b of shape (n, 1) gives a vector.
TRINE_API Tensor spsolve(const Matrix& a, Tensor b, Ordering ordering = Ordering::colamd);

/// The options of spqr.
struct SpqrOptions {
  Ordering ordering = Ordering::colamd;  ///< Not amd.
  /// A column (of a wide matrix, a row) depends on those before it if they leave less than this
  /// part of its norm. By default 20 times the larger of the dtype's epsilon and (m + n) 2^-52.
  std::optional<double> tolerance{};
};

/// The QR factors of an (m, n) matrix of any rank. It is a value that any number of threads may
/// use.
class TRINE_API SparseQr {
 public:
  SparseQr(const SparseQr& other) = default;
  SparseQr& operator=(const SparseQr& other) & = default;
  ~SparseQr() = default;

  /// (m, n).
  Shape shape() const;
  /// As SparseLu::dtype.
  DType dtype() const;
  /// The matrix's.
  Device device() const;
  /// The number of independent columns that were found.
  std::int64_t rank() const;

  /// The shortest x that minimises the norm of a x - b: (n) or (n, k), for a b of (m) or (m, k). A
  /// transform swaps m and n. Otherwise as SparseLu::solve; derivatives hold the rank fixed.
  Tensor solve(Tensor b, Transform transform = Transform::none) const;

  /// As SparseLu::refactor.
  SparseQr refactor(const Matrix& a) const;

 private:
  friend struct detail::direct::Factored;
  explicit SparseQr(std::shared_ptr<const detail::direct::Factored> state);

  std::shared_ptr<const detail::direct::Factored> state_;
};

/// Householder QR, column by column. Its time grows at least as m n. Throws ValueError for options
/// that make no sense.
TRINE_API SparseQr spqr(const Matrix& a, const SpqrOptions& options = {});

}  // namespace trine::sparse
