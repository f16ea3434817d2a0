// Distances between the rows of matrices, as in scipy.spatial.distance. They are computed from
// differences, so close rows lose no digits, and the differences are never stored.
#pragma once

#include <cstdint>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// For rows u and v.
enum class Metric : std::uint8_t {
  euclidean,    ///< sqrt(sum((u - v)^2))
  sqeuclidean,  ///< sum((u - v)^2)
  cityblock,    ///< sum(|u - v|)
  chebyshev,    ///< max(|u - v|), leaving out NaN.
  minkowski,    ///< sum(|u - v|^p)^(1 / p)
  cosine,       ///< 1 - dot(u, v) / (|u| |v|); NaN for a row of zeros.
  correlation,  ///< cosine, of the rows less their means.
  hamming,      ///< mean(u != v). It has no derivative.
  jaccard,      ///< Of the places where either is nonzero, the share where only one is; nor has it.
};

/// The options of cdist and pdist.
struct DistanceOptions {
  double p = 2;  ///< For minkowski. Positive, and may be infinite.
};

/// The (m, n) distances from each row of an (m, k) matrix to each of an (n, k) one. Floats keep
/// their promoted dtype, and bools and integers give float64. A distance of 0 has the derivative 0.
/// Throws ValueError for other shapes or a bad p, and TypeError for complex numbers.
TRINE_API Tensor cdist(Tensor a, Tensor b, Metric metric = Metric::euclidean,
                       const DistanceOptions& options = {});
/// The n * (n - 1) / 2 entries above the diagonal of cdist(x, x), in row-major order.
TRINE_API Tensor pdist(Tensor x, Metric metric = Metric::euclidean,
                       const DistanceOptions& options = {});

/// The options of squareform.
struct SquareformOptions {
  /// Whether to throw ValueError unless a matrix is symmetric with zeros on its diagonal. That
  /// waits for a GPU.
  bool checks = true;
};
/// The symmetric matrix for a vector such as pdist gives, or that vector for a square matrix.
/// Throws ValueError for any other shape or length.
TRINE_API Tensor squareform(Tensor x, const SquareformOptions& options = {});

}  // namespace trine
