// Square systems, inverses and determinants. factorisations.hpp gives the rules that all follow.
//
// A right side b with one axis is a vector; any other is a batch of (n, r) matrices. Batches
// broadcast. Singular means that a pivot is exactly zero.
#pragma once

#include <cstdint>
#include <tuple>

#include "trine/export.hpp"
#include "trine/linalg/factorisations.hpp"
#include "trine/tensor.hpp"

namespace trine::linalg {

/// x with a x = b. Throws LinAlgError if a is singular.
TRINE_API Tensor solve(Tensor a, Tensor b);
/// The status has a's batch shape, and is 1 + the position of the first zero pivot.
TRINE_API Attempt<Tensor> try_solve(Tensor a, Tensor b);

/// The inverse. Throws as solve does, which is quicker and more accurate than multiplying by this.
TRINE_API Tensor inv(Tensor a);
/// inv, with try_solve's status in place of LinAlgError.
TRINE_API Attempt<Tensor> try_inv(Tensor a);

/// What stands in a system for its matrix: itself, its transpose or its conjugate transpose.
enum class Transform : std::uint8_t { none, transpose, adjoint };

/// The options of solve_triangular.
struct TriangularOptions {
  Triangle triangle = Triangle::upper;  ///< The part of a that is read.
  Transform transform = Transform::none;
  bool unit_diagonal = false;  ///< Whether ones stand in for the diagonal.
};
/// x with a x = b for a triangular a. Throws LinAlgError for a zero on the diagonal.
TRINE_API Tensor solve_triangular(Tensor a, Tensor b, const TriangularOptions& options = {});
/// solve_triangular, with a status in place of LinAlgError.
TRINE_API Attempt<Tensor> try_solve_triangular(Tensor a, Tensor b,
                                               const TriangularOptions& options = {});

/// x with a x = b, from lu_factor(a). Throws as solve does, and IndexError for a bad pivot.
TRINE_API Tensor lu_solve(LuFactors factors, Tensor b, Transform transform = Transform::none);
/// x with a x = b, from cholesky(a, triangle). Throws as solve_triangular does.
TRINE_API Tensor cho_solve(Tensor factor, Tensor b, Triangle triangle = Triangle::lower);

/// The determinant, which is 1 for a 0 x 0 matrix.
TRINE_API Tensor det(Tensor a);

/// What slogdet gives.
struct SlogdetResult {
  Tensor sign;       ///< Of a's dtype and of modulus 1, or 0 for a singular matrix.
  Tensor logabsdet;  ///< Real; -inf for a singular matrix.
  auto tie() { return std::tie(sign, logabsdet); }
};
/// The determinant as sign * exp(logabsdet), which does not overflow.
TRINE_API SlogdetResult slogdet(Tensor a);

}  // namespace trine::linalg
