// Iterative solvers of a x = b. See docs/solvers.md.
//
// a is (n, n), and b is (n) or (n, 1), on one device. The work is done in the dtype that a, b and
// x0 promote to, as in linalg, which is complex if M is. A solver that fails says so in its result.
// It throws ValueError for a bad shape, device or option, and CaptureError inside a capture.
//
// x is differentiated implicitly, by another solve, for b and for the values of a sparse or dense
// a. That throws LinAlgError unless both solves converge. A solver throws GradientError if an
// operator's function gives a result that is being differentiated.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string_view>

#include "trine/export.hpp"
#include "trine/sparse/linear_operator.hpp"
#include "trine/tensor.hpp"

namespace trine::sparse {

/// Why a solver ended.
enum class StopReason : std::uint8_t {
  converged,        ///< |b - a x| <= max(rtol |b|, atol), for the residual computed anew.
  iteration_limit,  ///< maxiter was reached.
  breakdown,        ///< The method would divide by zero, and starting again did not help.
  stagnation,       ///< The residual no longer falls, as when rtol is too small for the dtype.
  not_finite,       ///< An infinity or NaN was given, or arose.
  cancelled         ///< The callback returned false.
};

/// The enumerator's own spelling.
TRINE_API std::string_view name(StopReason reason);

/// What a solver's callback gets.
struct SolveProgress {
  Tensor x;  ///< It costs nothing unless it is read.
  std::int64_t iterations = 0;
  double residual_norm = 0;  ///< The method's estimate of |b - a x|.
};

/// Setting an option that a solver does not have throws ValueError.
struct SolveOptions {
  std::optional<Tensor> x0{};  ///< The first guess; unset, zeros.
  double rtol = 1e-5;
  double atol = 0;
  /// The three GMRES solvers: the iterations in a cycle. Unset, 20, or 30 for lgmres.
  std::optional<std::int64_t> restart{};
  /// The most iterations, or for the GMRES solvers cycles. Unset, 10 n; 5 n for minres; 1000 for
  /// lgmres; and at least 1000 for jacobi and sor.
  std::optional<std::int64_t> maxiter{};
  /// A linear operator that is close to the inverse of a.
  std::optional<LinearOperator> M{};
  /// Returns whether to go on. The GMRES solvers call it after each cycle.
  std::function<bool(const SolveProgress&)> callback{};
  /// The iterations from one call to the next; a GPU is waited for each time. With 0 it is called
  /// whenever the solver waits anyway, and is kept for the solves of a derivative.
  std::int64_t callback_interval = 1;

  std::optional<double> shift{};            ///< minres: solves (a - shift I) x = b.
  std::optional<std::int64_t> outer_k{};    ///< lgmres: the corrections that it keeps. Unset, 3.
  std::optional<LinearOperator> M1{};       ///< qmr: a preconditioner on the left, as M is right.
  std::optional<double> omega{};            ///< jacobi and sor: the weight, in (0, 2). Unset, 1.
  std::optional<std::int64_t> max_level{};  ///< adaptive_gmres: the most fill. Unset, 3.
};

/// What a solver gives.
struct SolveResult {
  Tensor x;  ///< (n): the last iterate.
  bool converged = false;
  StopReason reason = StopReason::iteration_limit;
  std::int64_t iterations = 0;  ///< For the GMRES solvers, summed over their cycles.
  double residual_norm = 0;     ///< |b - a x|, computed anew.
  /// adaptive_gmres: the level of the last ILU that it used, if it used any.
  std::optional<std::int64_t> fill_level{};
};

/// Conjugate gradients, for a Hermitian definite a and M.
TRINE_API SolveResult cg(const LinearOperator& a, Tensor b, const SolveOptions& options = {});
/// Minimal residuals, for a Hermitian a, and a Hermitian positive definite M.
TRINE_API SolveResult minres(const LinearOperator& a, Tensor b, const SolveOptions& options = {});

/// Restarted GMRES, for any a. M is applied on the right, so it is |b - a x| that is minimised.
TRINE_API SolveResult gmres(const LinearOperator& a, Tensor b, const SolveOptions& options = {});
/// GMRES whose cycles also search along the last few corrections, which makes up for restarting.
TRINE_API SolveResult lgmres(const LinearOperator& a, Tensor b, const SolveOptions& options = {});
/// GMRES that begins with M, or else with ILU(0), and moves to an ILU of the next level whenever a
/// cycle fails to halve the residual. A level with a zero pivot is passed over. Throws TypeError
/// unless a was made from a matrix.
TRINE_API SolveResult adaptive_gmres(const LinearOperator& a, Tensor b,
                                     const SolveOptions& options = {});

/// Stabilised biconjugate gradients, for any a.
TRINE_API SolveResult bicgstab(const LinearOperator& a, Tensor b, const SolveOptions& options = {});
/// Conjugate gradients squared, for any a.
TRINE_API SolveResult cgs(const LinearOperator& a, Tensor b, const SolveOptions& options = {});
/// Quasi-minimal residuals, for any a. Throws TypeError unless a, M and M1 have an rmatvec.
TRINE_API SolveResult qmr(const LinearOperator& a, Tensor b, const SolveOptions& options = {});

/// x += omega M (b - a x), where M is by default the inverse of a's diagonal. Without M it throws
/// TypeError unless a was made from a matrix, and LinAlgError for a zero on the diagonal.
TRINE_API SolveResult jacobi(const LinearOperator& a, Tensor b, const SolveOptions& options = {});
/// Successive over-relaxation, which with omega 1 is Gauss-Seidel. It takes no M, and throws as
/// jacobi does without one.
TRINE_API SolveResult sor(const LinearOperator& a, Tensor b, const SolveOptions& options = {});

}  // namespace trine::sparse
