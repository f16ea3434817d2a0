// Norms, ranks and condition numbers. factorisations.hpp gives the rules for batches and errors.
//
// A norm is real, in its operand's precision; bools and integers give the device's default float.
// Where a norm has no derivative, as at zero, it is given a subgradient.
#pragma once

#include <cstdint>
#include <optional>
#include <variant>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::linalg {

/// The options of vector_norm.
struct VectorNormOptions {
  double ord = 2;  ///< The p of sum(abs(x)^p)^(1/p). It may be infinite; 0 counts the nonzeros.
  bool keepdims = false;
};
/// The norm of the elements along the axes. It overflows or underflows only if the result does.
/// With no elements it is 0, or throws ValueError if ord is negative.
TRINE_API Tensor vector_norm(Tensor x, const Axes& axes = all_axes,
                             const VectorNormOptions& options = {});

/// The root of the sum of the squared moduli, and the sum of the singular values.
enum class NamedNorm : std::uint8_t { frobenius, nuclear };

/// One of the names, or a number. For a matrix that is 1 for the largest sum of a column's moduli,
/// infinity for that of a row's, 2 for the largest singular value, or minus these for the smallest.
struct TRINE_API NormOrder {
  std::variant<double, NamedNorm> value;

  /// From a number, or from a name.
  NormOrder(double p);
  NormOrder(NamedNorm name);
};

/// The options of matrix_norm.
struct MatrixNormOptions {
  NormOrder ord = NamedNorm::frobenius;
  bool keepdims = false;
};
/// The norm of each matrix. Throws ValueError for another order, and for a negative one with
/// nothing to take the smallest of.
TRINE_API Tensor matrix_norm(Tensor x, const MatrixNormOptions& options = {});

/// The options of norm.
struct NormOptions {
  std::optional<NormOrder> ord{};  ///< Unset, it is vector_norm's default over any axes.
  bool keepdims = false;
};
/// NumPy's norm: vector_norm over one axis, and matrix_norm over two. Throws ValueError for an
/// order with any other number of them.
TRINE_API Tensor norm(Tensor x, const Axes& axes = all_axes, const NormOptions& options = {});

/// The norm of each matrix times that of its inverse, which is infinite if there is none. Only
/// orders 2 and -2 take matrices that are not square. Throws ValueError for empty matrices.
TRINE_API Tensor cond(Tensor x, const NormOrder& ord = 2);

/// Singular values up to max(atol, rtol * the largest) count as zero. A tensor for either of the
/// two broadcasts with the batch.
struct RankOptions {
  std::optional<Operand> rtol{};  ///< By default max(m, n) * eps, or 0 if there is an atol.
  std::optional<Operand> atol{};
  bool hermitian = false;  ///< Use eigh, which is quicker and reads only the lower triangle.
};
/// How many singular values of each matrix are not zero. Throws as svd does.
TRINE_API Tensor matrix_rank(Tensor x, const RankOptions& options = {});

}  // namespace trine::linalg
