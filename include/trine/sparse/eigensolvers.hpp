// A few eigenvalues or singular values of a large matrix. See docs/solvers.md.
//
// Results are on the operator's device, in its dtype converted as in linalg, and are the same from
// run to run. These throw ValueError for a bad shape, device or option, CaptureError inside a
// capture, and LinAlgError if a value is not finite or the iteration does not converge. Asking for
// a derivative throws GradientError.
#pragma once

#include <complex>
#include <cstdint>
#include <functional>
#include <optional>

#include "trine/export.hpp"
#include "trine/linalg/factorisations.hpp"
#include "trine/linalg/host.hpp"
#include "trine/sparse/linear_operator.hpp"
#include "trine/tensor.hpp"

namespace trine::sparse {

/// The end of the spectrum that is wanted.
enum class Which : std::uint8_t {
  largest_magnitude,
  smallest_magnitude,
  largest_real,
  smallest_real,
  largest_imaginary,   ///< eigs only. In real arithmetic, by the part's absolute value.
  smallest_imaginary,  ///< Likewise.
  both_ends            ///< eigsh only. An odd k has one more from the high end.
};

/// What an eigensolver's callback gets.
struct EigenProgress {
  std::int64_t cycles = 0;
  std::int64_t converged = 0;  ///< Of the k values.
};

/// The options of eigsh and eigs.
struct EigenOptions {
  /// Solves a x = w M x. For eigsh it must be Hermitian positive definite.
  std::optional<LinearOperator> M{};
  /// Works with 1 / (w - sigma), to which `which` then refers, so that by default the eigenvalues
  /// nearest to sigma are found. eigsh takes only a real one.
  std::optional<std::complex<double>> sigma{};
  Which which = Which::largest_magnitude;
  std::optional<Tensor> v0{};  ///< The first vector; unset, a random one from a fixed seed.
  /// The vectors in the basis; unset, max(2 k + 1, 20). At least k + 5 and at most n are used.
  std::optional<std::int64_t> ncv{};
  std::optional<std::int64_t> maxiter{};  ///< The most cycles; unset, 10 n.
  double tol = 0;                         ///< Relative. 0 asks for the dtype's precision.
  /// The inverses of M, for use without sigma, and of a - sigma M. Unset, a matrix is factorised by
  /// LU, a sparse one on the host, and any other operator is solved for iteratively.
  std::optional<LinearOperator> Minv{};
  std::optional<LinearOperator> OPinv{};
  /// Called after each cycle. It may throw, to stop.
  std::function<void(const EigenProgress&)> callback{};
};

/// k eigenvalues of a Hermitian a, from 1 to n of them, real and rising, and their eigenvectors as
/// the columns of (n, k), orthonormal under M.
TRINE_API linalg::EighResult eigsh(const LinearOperator& a, AnyInteger k = 6,
                                   const EigenOptions& options = {});
/// The same for any square a. Both results are complex, with the most wanted first, and each vector
/// has length 1.
TRINE_API linalg::EigResult eigs(const LinearOperator& a, AnyInteger k = 6,
                                 const EigenOptions& options = {});

/// These are as for eigsh, of the smaller of a^H a and a a^H.
struct SvdsOptions {
  std::optional<std::int64_t> ncv{};
  double tol = 0;
  Which which = Which::largest_magnitude;  ///< Or smallest_magnitude.
  std::optional<Tensor> v0{};
  std::optional<std::int64_t> maxiter{};
  std::function<void(const EigenProgress&)> callback{};
};
/// k singular values of a, (m, n), rising as SciPy's do, with u (m, k) and vh (k, n). Those under
/// sqrt(eps) times a's norm are not told apart. Throws TypeError unless a has an rmatvec.
TRINE_API linalg::SvdResult svds(const LinearOperator& a, AnyInteger k = 6,
                                 const SvdsOptions& options = {});

}  // namespace trine::sparse
