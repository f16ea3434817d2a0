// A triangle of a sparse matrix, or its conjugate transpose, ready to be solved with.
#pragma once

#include <memory>
#include <string_view>

#include "sparse/solvers/levels.hpp"
#include "trine/sparse/triangular.hpp"

namespace trine::detail::solving {

/// Copies share all that has been computed, and threads may share them.
class Triangle {
 public:
  /// Analyses a. Throws as TriangularSolver's constructor does. `function` must be static.
  static Triangle of(std::string_view function, const sparse::Matrix& a,
                     const sparse::TriangularOptions& options);
  /// For a csr matrix in a factoring_dtype, whose entries lie as the order's do.
  Triangle(std::string_view function, const sparse::Matrix& a,
           std::shared_ptr<const RowOrder> order, bool has_unit_diagonal);

  /// The whole matrix that this is a triangle of.
  const sparse::Matrix& matrix() const { return a_; }
  Triangle adjoint() const;
  /// Does now what the first solve would. In a capture that would be done again on every replay.
  void prepare() const;
  /// As TriangularSolver::solve.
  Tensor solve(Tensor b) const;

 private:
  struct PackedValues;

  Tensor packed_values(DType dtype) const;
  Tensor solve_constants(Tensor b) const;
  Tensor solve_traced(Tensor b) const;
  /// The same numbers, as a derivative's rule sees them.
  Triangle traced_as(Tensor values) const;
  /// The product with x of this triangle of other values, less any unit diagonal.
  Tensor product_with(Tensor values, Tensor x) const;

  std::string_view function_;
  sparse::Matrix a_;
  std::shared_ptr<const RowOrder> order_;
  std::shared_ptr<PackedValues> packed_;
  bool has_unit_diagonal_;
  bool is_adjoint_ = false;
};

/// The inverse of the product of the triangles.
sparse::LinearOperator inverse_of(const std::vector<Triangle>& factors);

}  // namespace trine::detail::solving
