// Quantiles, histograms, covariances and other summaries of data, as in NumPy and scipy.stats. A
// bad axis or shape throws ValueError. Where float64 is named, a device without it gives float32.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "trine/creation.hpp"
#include "trine/export.hpp"
#include "trine/reductions.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// Which quantiles are wanted: a number, a list, or a tensor on the CPU or on the data's device. A
/// tensor is read, so inside a captured function it must not vary.
class TRINE_API Quantiles {
 public:
  /// From a number, a list or a tensor.
  template <Number T>
  Quantiles(T q) : values_(q) {}
  Quantiles(std::initializer_list<double> q);
  Quantiles(const std::vector<double>& q);
  Quantiles(Tensor q) : values_(std::move(q)) {}
  explicit Quantiles(Operand q) : values_(std::move(q)) {}

  /// The number, or a tensor of them.
  const Operand& values() const { return values_; }

 private:
  Operand values_;
};

/// What to take when q * (n - 1) falls between two ranks. `nearest` takes the even one in a tie.
enum class QuantileMethod : std::uint8_t { linear, lower, higher, nearest, midpoint };

/// The options of quantile, percentile and their forms without NaN.
struct QuantileOptions {
  QuantileMethod method = QuantileMethod::linear;
  bool keepdims = false;
};

/// The values that the fractions q of the elements along the axes lie below; NaN if any element is.
/// The result has q's axes and then x's others. `linear` and `midpoint` give the floating dtype
/// that x and q promote to, a number being weak. The others keep x's, as does `linear` for a q of
/// integers. Throws ValueError over an empty axis or unless q is from 0 to 1, and TypeError for
/// complex numbers.
TRINE_API Tensor quantile(Tensor x, const Quantiles& q, const Axes& axes = all_axes,
                          const QuantileOptions& options = {});
/// The same for q from 0 to 100.
TRINE_API Tensor percentile(Tensor x, const Quantiles& q, const Axes& axes = all_axes,
                            const QuantileOptions& options = {});
/// The middle element, or the mean of the middle two; float64 for bools and integers. NaN if any
/// element is, and over an empty axis.
TRINE_API Tensor median(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});

// These leave out NaN, and give NaN where there is nothing else.
TRINE_API Tensor nanquantile(Tensor x, const Quantiles& q, const Axes& axes = all_axes,
                             const QuantileOptions& options = {});
TRINE_API Tensor nanpercentile(Tensor x, const Quantiles& q, const Axes& axes = all_axes,
                               const QuantileOptions& options = {});
TRINE_API Tensor nanmedian(Tensor x, const Axes& axes = all_axes,
                           const ReduceOptions& options = {});

/// The options of histogram.
struct HistogramOptions {
  /// The first and last edges for a count of bins; by default the least and greatest elements.
  std::optional<std::pair<double, double>> range{};
  bool density = false;             ///< Scale the result, in float64, so that its integral is 1.
  std::optional<Tensor> weights{};  ///< Of x's shape. Summed in place of ones, in their own dtype.
};
/// What histogram gives.
struct HistogramResult {
  Tensor hist;       ///< int64, unless there are weights or it is a density.
  Tensor bin_edges;  ///< One more than the bins.

  auto tie() { return std::tie(hist, bin_edges); }
};
/// How many elements lie in each of so many equal bins. A bin holds its first edge, and the last
/// bin both of its edges; NaN is in none. The edges have x's dtype if that is floating, and
/// otherwise float64. With no range it waits for the device, and throws CaptureError in a captured
/// function unless x is a constant. Throws ValueError unless the range is finite and has room for
/// the bins, and TypeError for complex numbers.
TRINE_API HistogramResult histogram(Tensor x, AnyInteger bins = 10,
                                    const HistogramOptions& options = {});
/// The same between the edges in a vector, which is read as Quantiles are, and may also be on the
/// CPU. Throws ValueError if they fall anywhere, or one is NaN.
TRINE_API HistogramResult histogram(Tensor x, Tensor edges, const HistogramOptions& options = {});

/// The options of cov.
struct CovarianceOptions {
  std::optional<Tensor> y{};  ///< More variables, laid out as the others are.
  bool rowvar = true;         ///< Whether each row is a variable, or else each column.
  bool bias = false;          ///< Whether ddof is 0 by default, or else 1.
  std::optional<std::int64_t> ddof{};
  std::optional<Tensor> fweights{};  ///< How often each observation was made.
  std::optional<Tensor> aweights{};  ///< How much each observation counts.
  std::optional<DType> dtype{};      ///< By default float64 or complex128, whatever the data's.
};
/// The covariance matrix of the variables in a matrix, or a 0-d variance if there is only one. It
/// is computed from deviations, so a large offset does no harm. Throws ValueError for a negative
/// weight, and TypeError for fweights that are not whole; a GPU is waited for to check those.
TRINE_API Tensor cov(Tensor m, const CovarianceOptions& options = {});

/// The options of corrcoef, which mean what cov's do.
struct CorrelationOptions {
  std::optional<Tensor> y{};
  bool rowvar = true;
  std::optional<DType> dtype{};
};
/// Pearson's correlation coefficients, from -1 to 1, laid out as by cov. NaN for a constant
/// variable.
TRINE_API Tensor corrcoef(Tensor x, const CorrelationOptions& options = {});

/// `raise` throws ValueError for a NaN, and waits for a GPU to find out.
enum class NanPolicy : std::uint8_t { propagate, omit, raise };

// As in SciPy, the rest work along axis 0 by default, and throw TypeError for complex numbers.

/// The options of skew.
struct SkewOptions {
  bool bias = true;  ///< If false, correct for the size of the sample, where that is over 2.
  NanPolicy nan_policy = NanPolicy::propagate;
  bool keepdims = false;
};
/// The third central moment over the second to the power 1.5; float64 for bools and integers. NaN
/// if the elements are all equal, or there are none.
TRINE_API Tensor skew(Tensor x, const Axes& axes = 0, const SkewOptions& options = {});

/// The options of kurtosis.
struct KurtosisOptions {
  bool fisher = true;  ///< Subtract 3, so that a normal distribution has 0.
  bool bias = true;    ///< If false, correct for the size of the sample, where that is over 3.
  NanPolicy nan_policy = NanPolicy::propagate;
  bool keepdims = false;
};
/// The fourth central moment over the square of the second, and otherwise as skew.
TRINE_API Tensor kurtosis(Tensor x, const Axes& axes = 0, const KurtosisOptions& options = {});

/// The options of mode.
struct ModeOptions {
  NanPolicy nan_policy = NanPolicy::propagate;  ///< With `propagate`, NaN counts as one value.
  bool keepdims = false;
};
/// What mode gives.
struct ModeResult {
  Tensor mode;
  Tensor count;

  auto tie() { return std::tie(mode, count); }
};
/// The commonest value, the lowest among equals, and how often it occurs. Where there is no element
/// they are NaN, in a floating dtype, and 0.
TRINE_API ModeResult mode(Tensor x, const Axes& axes = 0, const ModeOptions& options = {});

}  // namespace trine
