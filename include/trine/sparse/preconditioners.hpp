// Approximate inverses, for a solver's option M. See docs/solvers.md.
//
// Making one reads values, so it throws CaptureError inside a capture, and ValueError unless the
// matrix is square. Applying one runs on the matrix's device, and does not wait for it. Their dtype
// is the matrix's, converted as in linalg.
#pragma once

#include <cstdint>
#include <memory>

#include "trine/export.hpp"
#include "trine/sparse/linear_operator.hpp"
#include "trine/sparse/matrix.hpp"
#include "trine/tensor.hpp"

namespace trine::detail::solving {
struct Fill;
struct Factors;
}  // namespace trine::detail::solving

namespace trine::sparse {

/// The inverse of a's diagonal. Throws LinAlgError if that has a zero.
TRINE_API LinearOperator jacobi_preconditioner(const Matrix& a);

/// Triangular factors whose product equals a matrix wherever they have entries. They are computed
/// on the host in double precision. Asking for their derivative throws GradientError.
class TRINE_API IncompleteFactors {
 public:
  // There are no moves, so that none is ever without its factors.
  IncompleteFactors(const IncompleteFactors& other) = default;
  IncompleteFactors& operator=(const IncompleteFactors& other) & = default;
  ~IncompleteFactors() = default;

  /// The lower factor, as csr. ilu's has ones on its diagonal.
  Matrix lower() const;
  /// The upper factor, as csr.
  Matrix upper() const;
  /// x with lower upper x = b, as TriangularSolver::solve gives it.
  Tensor solve(Tensor b) const;
  /// The inverse of their product.
  operator LinearOperator() const;

 private:
  friend struct detail::solving::Factors;
  explicit IncompleteFactors(std::shared_ptr<const detail::solving::Factors> factors);

  std::shared_ptr<const detail::solving::Factors> factors_;
};

/// The symbolic step of ilu: where the factors have entries, and the order in which to solve with
/// them. It serves every matrix on that device with entries in the same places, or in fewer.
class TRINE_API IluPattern {
 public:
  /// a's entries and its diagonal have level 0, and one that is filled in from two others has the
  /// sum of their levels plus 1. Throws ValueError for a negative level, or 2^31 entries.
  explicit IluPattern(const Matrix& a, AnyInteger level = 0);
  // There are no moves, so that none is ever without its places.
  IluPattern(const IluPattern& other) = default;
  IluPattern& operator=(const IluPattern& other) & = default;
  ~IluPattern() = default;

  /// The entries of both factors, with the diagonal counted once.
  std::int64_t nnz() const;
  /// Throws ValueError if a has another shape or device, or an entry outside the pattern, and
  /// LinAlgError for a pivot that is zero or a factor that is not finite.
  IncompleteFactors factor(const Matrix& a) const;

 private:
  std::shared_ptr<const detail::solving::Fill> fill_;
};

/// ILU(level), with no pivoting: IluPattern(a, level).factor(a).
TRINE_API IncompleteFactors ilu(const Matrix& a, AnyInteger level = 0);

/// The options of ichol.
struct IcholOptions {
  double shift = 0;  ///< The diagonal is multiplied by 1 + shift first.
};
/// IC(0): L and L^H, from the lower triangle of a Hermitian matrix. Throws LinAlgError for a pivot
/// that is not positive, which may arise in a positive definite matrix too; a shift then helps.
TRINE_API IncompleteFactors ichol(const Matrix& a, const IcholOptions& options = {});

}  // namespace trine::sparse
