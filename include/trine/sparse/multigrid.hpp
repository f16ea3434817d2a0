// Algebraic multigrid, a preconditioner for matrices like those of Poisson's equation. See
// docs/sparse-factorisations.md.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "trine/export.hpp"
#include "trine/sparse/linear_operator.hpp"
#include "trine/sparse/matrix.hpp"

namespace trine::detail::multigrid {
struct Hierarchy;
}  // namespace trine::detail::multigrid

namespace trine::sparse {

/// Whether each level asks the next for one correction or for two.
enum class Cycle : std::uint8_t { v, w };

/// The options of amg.
struct AmgOptions {
  /// From 0 to 1. With the diagonal scaled to ones, an entry joins two unknowns if it is at least
  /// this part of the largest off the diagonal in its row.
  double strength = 0.25;
  /// Of the Chebyshev polynomial that smooths before and after a correction, from 1 to 16. With 1
  /// it is a step of damped Jacobi.
  std::int64_t degree = 2;
  Cycle cycle = Cycle::v;
  /// A level of at most this many unknowns is solved by a dense pseudo-inverse. From 1 to 10,000.
  std::int64_t max_coarse = 300;
  /// (n): a vector that the matrix nearly takes to zero, which every level can then represent.
  /// Unset, ones.
  std::optional<Tensor> near_null_vector{};
};

/// A matrix and ever smaller images of it. Copies take constant time, and any number of threads may
/// use one.
class TRINE_API Multigrid {
 public:
  // There are no moves, so that none is ever without its levels.
  Multigrid(const Multigrid& other) = default;
  Multigrid& operator=(const Multigrid& other) & = default;
  ~Multigrid() = default;

  /// The unknowns of each level, the matrix's own first.
  std::vector<std::int64_t> sizes() const;
  /// The entries of all levels over those of the first.
  double operator_complexity() const;

  /// One cycle from zero towards the x of a x = b, for b of shape (n) or (n, r). It runs on the
  /// matrix's device, does not wait for it, and has derivatives for b but not for a's values.
  /// Throws ValueError for a bad shape or device.
  Tensor solve(Tensor b) const;
  /// That cycle, which is Hermitian and definite if the matrix is, as cg and minres need.
  operator LinearOperator() const;

 private:
  friend struct detail::multigrid::Hierarchy;
  explicit Multigrid(std::shared_ptr<const detail::multigrid::Hierarchy> hierarchy);

  std::shared_ptr<const detail::multigrid::Hierarchy> hierarchy_;
};

/// Sets the levels up by smoothed aggregation, on the host in double precision, so it throws
/// CaptureError inside a capture. They then have the matrix's dtype, converted as in linalg.
///
/// Throws ValueError for a bad option, or unless a is square with fewer than 2^31 rows, and
/// LinAlgError for a zero on the diagonal or a value that is not finite.
TRINE_API Multigrid amg(const Matrix& a, const AmgOptions& options = {});

}  // namespace trine::sparse
