// Linear algebra that runs on the CPU whatever the device, in double precision. The results go back
// to the operands' device, in the precision that factorisations.hpp gives; batches broadcast.
//
// All of these throw LinAlgError, at the call, for an element that is not finite or an iteration
// that fails. They read values, so they throw CaptureError in a capture. Asking for a derivative
// throws GradientError. Matrices are square, (n, n).
#pragma once

#include <cstdint>
#include <functional>
#include <tuple>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::linalg {

/// What eig gives.
struct EigResult {
  Tensor eigenvalues;   ///< (n), complex, in no order.
  Tensor eigenvectors;  ///< (n, n), complex, with one of length 1 in each column.
  auto tie() { return std::tie(eigenvalues, eigenvectors); }
};
/// The w and v with a v = w v.
TRINE_API EigResult eig(Tensor a);
/// The w and v with a v = w b v. A singular b gives infinite eigenvalues, and NaN if every w is
/// one.
TRINE_API EigResult eig(Tensor a, Tensor b);
/// The eigenvalues alone.
TRINE_API Tensor eigvals(Tensor a);
TRINE_API Tensor eigvals(Tensor a, Tensor b);

/// A real form has a 2 x 2 block on its diagonal for each pair of complex eigenvalues. A complex
/// operand always gives the complex form, which is triangular.
enum class SchurForm : std::uint8_t { real, complex };

/// What schur gives.
struct SchurResult {
  Tensor t;  ///< Upper triangular, but for the blocks.
  Tensor z;  ///< Unitary.
  auto tie() { return std::tie(t, z); }
};
/// a = z t z^H.
TRINE_API SchurResult schur(Tensor a, SchurForm form = SchurForm::real);

/// A part of the complex plane. The imaginary axis counts as right, and the circle as inside.
enum class Region : std::uint8_t {
  left_half_plane,
  right_half_plane,
  inside_unit_circle,
  outside_unit_circle
};
/// What schur gives with a region.
struct OrderedSchurResult {
  Tensor t;
  Tensor z;
  Tensor count;  ///< An int32 for each matrix: how many eigenvalues lie in the region.
  auto tie() { return std::tie(t, z, count); }
};
/// The same with the eigenvalues in a region first, so that z's first columns span their subspace.
TRINE_API OrderedSchurResult schur(Tensor a, SchurForm form, Region first);

/// The complex Schur form that a real one stands for.
TRINE_API SchurResult rsf2csf(Tensor t, Tensor z);

/// What qz gives.
struct QzResult {
  Tensor aa;  ///< Upper triangular, but for the blocks.
  Tensor bb;  ///< Upper triangular.
  Tensor q;   ///< Unitary, as is z.
  Tensor z;
  auto tie() { return std::tie(aa, bb, q, z); }
};
/// The generalised Schur form: a = q aa z^H and b = q bb z^H.
TRINE_API QzResult qz(Tensor a, Tensor b, SchurForm form = SchurForm::real);

/// How many diagonals below and above the main one may hold more than zeros.
struct Bandwidths {
  std::int64_t lower = 0;
  std::int64_t upper = 0;
};
/// x with a x = b, for b as in solve. `bands` is (lower + upper + 1, n), and has a[i, j] at
/// [upper + i - j, j]. Throws LinAlgError if a is singular.
TRINE_API Tensor solve_banded(Bandwidths widths, Tensor bands, Tensor b);

// The next three take the principal branch. For a real operand the result is real, unless a matrix
// of the batch has an eigenvalue on the negative real axis.

/// x with x x = a. Throws LinAlgError for a singular matrix that has no such function of itself.
TRINE_API Tensor sqrtm(Tensor a);
/// x with expm(x) = a. Throws LinAlgError if a is singular.
TRINE_API Tensor logm(Tensor a);
/// a to a real power. Throws ValueError unless that is finite, and LinAlgError for a singular a if
/// it is negative, or if funm would.
TRINE_API Tensor fractional_matrix_power(Tensor a, double power);

// Other functions of a matrix.

/// The matrix with a's eigenvectors and the signs of its eigenvalues' real parts. Throws
/// LinAlgError if one of those is zero.
TRINE_API Tensor signm(Tensor a);

/// A function of numbers, extended to matrices. It is called once, with the eigenvalues as a
/// complex128 tensor on the CPU, and must keep the shape. For a real operand the result is real if
/// its imaginary part is only rounding. Values alone cannot tell the result for a matrix that is
/// nearly defective: LinAlgError is thrown if more than half the digits would be lost.
TRINE_API Tensor funm(Tensor a, const std::function<Tensor(Tensor)>& function);

}  // namespace trine::linalg
