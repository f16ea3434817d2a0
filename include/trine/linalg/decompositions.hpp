// Decompositions of tensors, in which a mode is an axis.
//
// The whole tensor is decomposed, on its device, so there is no batch. Dtypes and errors are as in
// factorisations.hpp; a tensor with fewer than two axes or no elements, or a rank that does not
// fit, throws ValueError.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::linalg {

/// The matrix with a row for each index along the mode. Other axes keep their row-major order.
TRINE_API Tensor unfold(Tensor x, Axis mode);
/// The tensor of that shape whose unfolding is the matrix.
TRINE_API Tensor fold(Tensor matrix, Axis mode, const Shape& shape);
/// Multiplies each fibre along the mode by a matrix, or by a vector, which takes the mode away.
TRINE_API Tensor mode_n_product(Tensor x, Tensor matrix, Axis mode);

/// When an alternating method stops.
struct SweepOptions {
  std::int64_t max_sweeps = 100;
  /// It stops once a sweep lowers the relative error by no more than this. With 0 it runs every
  /// sweep and reads no value, so that it can be captured.
  double tolerance = 1e-8;
};

/// What hosvd and tucker give.
struct TuckerTensor {
  Tensor core;                  ///< Its shape is the ranks.
  std::vector<Tensor> factors;  ///< (extent, rank) for each mode, with orthonormal columns.
  auto tie() { return std::tie(core, factors); }
};
/// The higher-order SVD. It is exact with the default ranks, which are those of the unfoldings'
/// shapes; with others the error is within sqrt(ndim) of the least possible.
TRINE_API TuckerTensor hosvd(Tensor x, const std::optional<Shape>& ranks = {});
/// hosvd, improved by higher-order orthogonal iteration.
TRINE_API TuckerTensor tucker(Tensor x, const Shape& ranks, const SweepOptions& options = {});
/// The core multiplied along each mode by its factor.
TRINE_API Tensor tucker_to_tensor(const TuckerTensor& parts);

/// What cp gives.
struct CpTensor {
  Tensor weights;               ///< (rank), real.
  std::vector<Tensor> factors;  ///< (extent, rank) for each mode, with columns of length 1 or 0.
  auto tie() { return std::tie(weights, factors); }
};
/// A sum of `rank` outer products, by alternating least squares from the leading singular vectors.
/// It finds a local optimum.
TRINE_API CpTensor cp(Tensor x, AnyInteger rank, const SweepOptions& options = {});
/// The weighted sum of the outer products of the factors' columns.
TRINE_API Tensor cp_to_tensor(const CpTensor& parts);

/// The options of tensor_train.
struct TensorTrainOptions {
  std::optional<std::int64_t> max_rank{};
  /// The ranks are cut as far as keeps the relative error within this. With 0 no value is read.
  double tolerance = 0;
};
/// A core of shape (rank before, extent, rank after) for each mode, with 1 at both ends, by the
/// TT-SVD.
TRINE_API std::vector<Tensor> tensor_train(Tensor x, const TensorTrainOptions& options = {});
/// The cores contracted in turn.
TRINE_API Tensor tensor_train_to_tensor(const std::vector<Tensor>& cores);

}  // namespace trine::linalg
