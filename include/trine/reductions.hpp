// Reductions and scans. A bad or repeated axis throws ValueError.
#pragma once

#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// The options of the reductions that have no choice of dtype.
struct ReduceOptions {
  bool keepdims = false;  ///< Keep each reduced axis, with length 1.
};

/// The options of sum, prod, mean and logsumexp.
struct SumOptions {
  /// The dtype that the elements are converted to, and the result's. 8- and 16-bit floats
  /// accumulate in float32 all the same.
  std::optional<DType> dtype{};
  bool keepdims = false;
};

/// The options of var and std.
struct VarianceOptions {
  double correction = 0;  ///< The divisor is the count less this; 1 gives the sample variance.
  std::optional<DType> dtype{};
  bool keepdims = false;
};

/// The type of `keepdims`.
struct KeepDims {
  explicit KeepDims() = default;
  // It stands for any reduction's options.
  constexpr operator ReduceOptions() const { return {.keepdims = true}; }
  constexpr operator SumOptions() const { return {.keepdims = true}; }
  constexpr operator VarianceOptions() const { return {.keepdims = true}; }
};
/// Short for `{.keepdims = true}`.
inline constexpr KeepDims keepdims{};

/// The sum, which is 0 over an empty axis. Bools and integers give 64 bits by default.
TRINE_API Tensor sum(Tensor x, const Axes& axes = all_axes, const SumOptions& options = {});
/// The product, which is 1 over an empty axis, in the dtype that sum gives.
TRINE_API Tensor prod(Tensor x, const Axes& axes = all_axes, const SumOptions& options = {});
/// Bools and integers give float64 by default. NaN over an empty axis.
TRINE_API Tensor mean(Tensor x, const Axes& axes = all_axes, const SumOptions& options = {});
/// Computed from the deviations from the mean, so a large offset does no harm.
TRINE_API Tensor var(Tensor x, const Axes& axes = all_axes, const VarianceOptions& options = {});
/// The square root of var.
TRINE_API Tensor std(Tensor x, const Axes& axes = all_axes, const VarianceOptions& options = {});
/// log(sum(exp(x))) without overflow, for real x. -inf over an empty axis.
TRINE_API Tensor logsumexp(Tensor x, const Axes& axes = all_axes, const SumOptions& options = {});

/// NaN if any element is. Throws ValueError over an empty axis. `maximum` is the elementwise one.
TRINE_API Tensor max(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});
/// As max, for the smallest.
TRINE_API Tensor min(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});
/// The position of the first largest element, or of the first NaN, counted in row-major order over
/// the reduced axes. Throws ValueError over an empty axis.
TRINE_API Tensor argmax(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});
/// As argmax, for the smallest.
TRINE_API Tensor argmin(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});

/// Whether some element is nonzero; false over an empty axis.
TRINE_API Tensor any(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});
/// Whether every element is nonzero; true over an empty axis.
TRINE_API Tensor all(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});
/// How many elements are nonzero.
TRINE_API Tensor count_nonzero(Tensor x, const Axes& axes = all_axes,
                               const ReduceOptions& options = {});

/// The options of cumulative_sum and cumulative_prod.
struct ScanOptions {
  std::optional<DType> dtype{};  ///< As for sum.
  bool include_initial = false;  ///< Start with the identity, which makes the axis one longer.
};

/// Running sums along an axis. The axis may be left out for a tensor with at most one.
TRINE_API Tensor cumulative_sum(Tensor x, std::optional<Axis> axis = {},
                                const ScanOptions& options = {});
/// The same for running products.
TRINE_API Tensor cumulative_prod(Tensor x, std::optional<Axis> axis = {},
                                 const ScanOptions& options = {});

}  // namespace trine
