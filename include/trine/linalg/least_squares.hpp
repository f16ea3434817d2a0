// Systems of any shape and rank, by the SVD. Operands follow solving.hpp, and errors are svd's.
//
// The derivatives are those along which the rank stays the same. They take the singular
// values that were dropped to be zero.
#pragma once

#include <tuple>

#include "trine/export.hpp"
#include "trine/linalg/norms.hpp"
#include "trine/tensor.hpp"

namespace trine::linalg {

/// The Moore-Penrose inverse, (n, m), of each (m, n) matrix.
TRINE_API Tensor pinv(Tensor a, const RankOptions& options = {});

/// What lstsq gives.
struct LstsqResult {
  Tensor solution;   ///< (n, r), or (n) for a vector b.
  Tensor residuals;  ///< (r), or (): the sum of squares of each column of a x - b, at any rank.
  Tensor rank;
  Tensor singular_values;  ///< (min(m, n)), falling.
  auto tie() { return std::tie(solution, residuals, rank, singular_values); }
};
/// The shortest x among those that make a x - b shortest.
TRINE_API LstsqResult lstsq(Tensor a, Tensor b, const RankOptions& options = {});

}  // namespace trine::linalg
