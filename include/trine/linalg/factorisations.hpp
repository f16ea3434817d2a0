// Factorisations of matrices.
//
// Here and in solving.hpp, the last two axes of a tensor are a matrix's and any others are a batch.
// Bools and integers are converted to the device's default float, and 8- and 16-bit floats to
// float32. A wrong shape throws ValueError. A LinAlgError names the first batch entry that failed;
// on a GPU it is the next read that throws it. Below, a matrix is (m, n), and k is min(m, n).
#pragma once

#include <cstdint>
#include <tuple>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::linalg {

/// What a function named try_ returns in place of throwing LinAlgError.
template <class Result>
struct Attempt {
  Result result;  ///< NaN for the matrices that failed.
  Tensor status;  ///< An int32 for each matrix, which is 0 unless it failed.
  auto tie() { return std::tie(result, status); }
};

/// One half of a matrix, with the diagonal.
enum class Triangle : std::uint8_t { lower, upper };

/// What lu_factor gives.
struct LuFactors {
  Tensor lu;      ///< (m, n): U, and below its diagonal L, whose own diagonal is ones.
  Tensor pivots;  ///< (k), int32: step i swapped row i with row pivots[i].
  auto tie() { return std::tie(lu, pivots); }
};
/// LU with partial pivoting, packed for lu_solve. A singular matrix has a zero on U's diagonal.
TRINE_API LuFactors lu_factor(Tensor a);

/// What lu gives.
struct LuResult {
  Tensor p;  ///< (m, m), a real permutation matrix.
  Tensor l;  ///< (m, k)
  Tensor u;  ///< (k, n)
  auto tie() { return std::tie(p, l, u); }
};
/// The same unpacked: a = p l u.
TRINE_API LuResult lu(Tensor a);

/// L with a = L L^H, or U with a = U^H U, from that triangle of a Hermitian matrix. Throws
/// LinAlgError unless it is positive definite.
TRINE_API Tensor cholesky(Tensor a, Triangle triangle = Triangle::lower);
/// The status is the order of the first leading minor that is not positive.
TRINE_API Attempt<Tensor> try_cholesky(Tensor a, Triangle triangle = Triangle::lower);

/// Whether an orthonormal factor has k columns (or rows), or is square.
enum class Basis : std::uint8_t { reduced, complete };

/// What qr gives.
struct QrResult {
  Tensor q;  ///< (m, k), or (m, m) if complete.
  Tensor r;  ///< (k, n), or (m, n) if complete. Upper triangular, with a real diagonal.
  auto tie() { return std::tie(q, r); }
};
/// a = q r, by Householder reflections.
TRINE_API QrResult qr(Tensor a, Basis basis = Basis::reduced);
/// The reduced r alone, which costs about half.
TRINE_API Tensor qr_r(Tensor a);

/// What svd gives.
struct SvdResult {
  Tensor u;   ///< (m, k), or (m, m) if complete.
  Tensor s;   ///< (k), real and falling.
  Tensor vh;  ///< (k, n), or (n, n) if complete.
  auto tie() { return std::tie(u, s, vh); }
};
/// a = u diag(s) vh. Throws LinAlgError for an element that is not finite.
TRINE_API SvdResult svd(Tensor a, Basis basis = Basis::complete);
/// svd, with a status in place of LinAlgError.
TRINE_API Attempt<SvdResult> try_svd(Tensor a, Basis basis = Basis::complete);
/// s alone.
TRINE_API Tensor svdvals(Tensor a);
/// svdvals, with a status in place of LinAlgError.
TRINE_API Attempt<Tensor> try_svdvals(Tensor a);

/// What eigh gives.
struct EighResult {
  Tensor eigenvalues;   ///< (n), real and rising.
  Tensor eigenvectors;  ///< (n, n), one in each column.
  auto tie() { return std::tie(eigenvalues, eigenvectors); }
};
/// The eigendecomposition of a Hermitian matrix, from one triangle. Throws as svd does.
TRINE_API EighResult eigh(Tensor a, Triangle triangle = Triangle::lower);
/// eigh, with a status in place of LinAlgError.
TRINE_API Attempt<EighResult> try_eigh(Tensor a, Triangle triangle = Triangle::lower);
/// The eigenvalues alone.
TRINE_API Tensor eigvalsh(Tensor a, Triangle triangle = Triangle::lower);
/// eigvalsh, with a status in place of LinAlgError.
TRINE_API Attempt<Tensor> try_eigvalsh(Tensor a, Triangle triangle = Triangle::lower);

}  // namespace trine::linalg
