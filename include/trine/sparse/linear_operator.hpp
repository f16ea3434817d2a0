// A matrix that is known by its products with vectors.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "trine/export.hpp"
#include "trine/sparse/matrix.hpp"
#include "trine/tensor.hpp"

namespace trine::detail::solving {
struct OwnRows;
}

namespace trine::sparse {

/// The product of a matrix with its argument.
using VectorFunction = std::function<Tensor(Tensor)>;

/// What else a LinearOperator that is made from a function may know.
struct OperatorOptions {
  VectorFunction rmatvec{};  ///< The product with the conjugate transpose.
  /// The two products with all the columns of a matrix. Unset, they go column by column.
  VectorFunction matmat{};
  VectorFunction rmatmat{};
  std::optional<DType> dtype{};    ///< Unset, the device's default float.
  std::optional<Device> device{};  ///< Unset, default_device().
  /// For vectors that are split among processes, in which case the shape is this process's share:
  /// adds up a small tensor over all of them. Every inner product and norm passes through it.
  VectorFunction sum_over_parts{};
  /// Which of those processes this is, from 0, so that each starts from other random numbers.
  int part_index = 0;
  /// Whether a solver may capture the functions, and so stop calling them. They must then read no
  /// values and have no other effect.
  bool is_capturable = false;
};

/// What the solvers take as a matrix or a preconditioner. It is a value that no function changes,
/// and copies take constant time.
class TRINE_API LinearOperator {
 public:
  /// A sparse matrix's own products.
  LinearOperator(const Matrix& a);
  /// Throws ValueError unless it has two axes.
  LinearOperator(Tensor dense);
  /// `matvec` takes (columns) and gives (rows). Throws ValueError unless it is set and the shape is
  /// two extents.
  LinearOperator(const Shape& shape, VectorFunction matvec, OperatorOptions options = {});
  // There are no moves, so that no operator is ever without its state.
  LinearOperator(const LinearOperator& other) = default;
  LinearOperator& operator=(const LinearOperator& other) & = default;
  ~LinearOperator() = default;

  /// (rows, columns).
  Shape shape() const;
  /// One extent; a negative axis counts from the last. Throws ValueError for a bad axis.
  std::int64_t shape(Axis axis) const;
  /// The type of the matrix's elements.
  DType dtype() const;
  /// Where its vectors live.
  Device device() const;
  /// Whether it knows the product with its conjugate transpose.
  bool has_rmatvec() const;
  /// The sparse matrix that it was made from, or null. It lives as long as this object.
  const Matrix* matrix() const;
  /// Likewise for a dense one.
  const Tensor* dense() const;
  /// What it was made with, or their equivalent for a matrix. The dtype and device are set.
  const OperatorOptions& options() const;

  // These throw ValueError if x, or what a function makes of it, has the wrong shape or device.
  // Those with an r throw TypeError if there is no rmatvec.

  /// A x, for x of shape (columns) or (columns, 1). The result has as many axes.
  Tensor matvec(Tensor x) const;
  /// A^H x, likewise.
  Tensor rmatvec(Tensor x) const;
  /// The same for x with two axes.
  Tensor matmat(Tensor x) const;
  Tensor rmatmat(Tensor x) const;

  // Another operator.

  /// The conjugate transpose. Throws TypeError if there is no rmatvec.
  LinearOperator adjoint() const;

 private:
  friend struct detail::solving::OwnRows;
  struct State;
  std::shared_ptr<const State> state_;
};

}  // namespace trine::sparse
