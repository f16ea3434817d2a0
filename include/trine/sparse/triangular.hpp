// Sparse triangular systems. See docs/solvers.md.
#pragma once

#include <memory>

#include "trine/export.hpp"
#include "trine/sparse/linear_operator.hpp"
#include "trine/sparse/matrix.hpp"
#include "trine/tensor.hpp"

namespace trine::detail::solving {
class Triangle;
}

namespace trine::sparse {

/// The options of TriangularSolver and spsolve_triangular.
struct TriangularOptions {
  bool lower = true;           ///< The triangle that is read; the other is ignored.
  bool unit_diagonal = false;  ///< Whether ones stand in for the diagonal.
};

/// One triangle of a matrix, analysed for many solves. Copies take constant time.
class TRINE_API TriangularSolver {
 public:
  /// Reads the entries' places on the host, so it throws CaptureError inside a capture. Throws
  /// ValueError unless a is square, with fewer than 2^31 rows and entries together, and LinAlgError
  /// for a zero on the diagonal.
  explicit TriangularSolver(const Matrix& a, const TriangularOptions& options = {});
  // There are no moves, so that none is ever without its triangle.
  TriangularSolver(const TriangularSolver& other) = default;
  TriangularSolver& operator=(const TriangularSolver& other) & = default;
  ~TriangularSolver() = default;

  /// x with a x = b, for b of shape (n) or (n, r), in the dtype that both promote to as in linalg.
  /// It runs on the device, does not wait for it, and has derivatives for b and for a's values.
  /// Throws ValueError for a bad shape or device.
  Tensor solve(Tensor b) const;
  /// The inverse of the triangle.
  operator LinearOperator() const;

 private:
  std::shared_ptr<const detail::solving::Triangle> triangle_;
};

/// TriangularSolver(a, options).solve(b).
TRINE_API Tensor spsolve_triangular(const Matrix& a, Tensor b,
                                    const TriangularOptions& options = {});

}  // namespace trine::sparse
