// Approximate equality, NaN handling, and calculus on sampled values.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "trine/export.hpp"
#include "trine/reductions.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// The options of isclose and allclose. With `equal_nan`, NaN is close to NaN.
struct Tolerance {
  double rtol = 1e-5;
  double atol = 1e-8;
  bool equal_nan = false;
};

/// abs(a - b) <= atol + rtol * abs(b). An infinity is close only to itself.
TRINE_API Tensor isclose(Operand a, Operand b, const Tolerance& tolerance = {});
/// Whether isclose holds everywhere. Waits for the device.
TRINE_API bool allclose(Operand a, Operand b, const Tolerance& tolerance = {});
/// Whether the shapes and all elements are equal. Waits for the device.
TRINE_API bool array_equal(Tensor a, Tensor b, bool equal_nan = false);

/// The nearest number with so many decimals, or for a negative count a multiple of 10, 100 and so
/// on. Halves go to the even one. As in NumPy it scales, rounds and scales back.
TRINE_API Tensor round(Tensor x, AnyInteger decimals);

/// What nan_to_num puts in.
struct NanToNumOptions {
  double nan = 0;
  std::optional<double> posinf{};  ///< By default the dtype's largest number.
  std::optional<double> neginf{};  ///< By default its lowest.
};
/// Replaces NaN and the infinities, in each part of a complex number by itself.
TRINE_API Tensor nan_to_num(Tensor x, const NanToNumOptions& options = {});

// These leave out NaN. Where there is nothing else, nansum gives 0 and the others give NaN.
TRINE_API Tensor nansum(Tensor x, const Axes& axes = all_axes, const SumOptions& options = {});
TRINE_API Tensor nanmean(Tensor x, const Axes& axes = all_axes, const SumOptions& options = {});
TRINE_API Tensor nanmax(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});
TRINE_API Tensor nanmin(Tensor x, const Axes& axes = all_axes, const ReduceOptions& options = {});

/// The options of diff.
struct DiffOptions {
  // Joined to x along the axis first; a number or a 0-d tensor counts as one entry.
  std::optional<Operand> prepend{};
  std::optional<Operand> append{};
};
/// The n-th differences along an axis, which gets n shorter. For bools, whether neighbours differ.
TRINE_API Tensor diff(Tensor x, AnyInteger n = 1, Axis axis = -1, DiffOptions options = {});

/// The options of interp.
struct InterpOptions {
  std::optional<Scalar> left{};    ///< The value below xp's range; by default fp's first.
  std::optional<Scalar> right{};   ///< The value above it; by default fp's last.
  std::optional<double> period{};  ///< If set, positions count modulo this, and xp may be unsorted.
};
/// The piecewise linear function through the points (xp, fp), at x, in float64 or complex128. xp
/// must not decrease. Throws ValueError unless xp and fp are vectors of one length, at least 1.
TRINE_API Tensor interp(Tensor x, Tensor xp, Tensor fp, const InterpOptions& options = {});

/// The options of gradient.
struct GradientOptions {
  /// For each axis, or once for all: the distance between samples, or a vector of their positions.
  std::vector<Operand> spacing{};
  int edge_order = 1;  ///< 1 or 2. Each axis needs more samples than this.
};
/// The derivative along each axis, by central differences inside and one-sided ones at the ends.
TRINE_API std::vector<Tensor> gradient(Tensor f, const Axes& axes = all_axes,
                                       const GradientOptions& options = {});

/// The options of trapezoid.
struct TrapezoidOptions {
  std::optional<Tensor> x{};  ///< The samples' positions: a vector, or a tensor that broadcasts.
  double dx = 1;              ///< Their distance, if x is not set.
  Axis axis = -1;
};
/// The integral along an axis by the trapezoidal rule.
TRINE_API Tensor trapezoid(Tensor y, TrapezoidOptions options = {});

/// Which results convolve keeps, for lengths n >= m.
enum class ConvolveMode : std::uint8_t {
  full,   ///< All n + m - 1.
  same,   ///< The middle n.
  valid,  ///< The n - m + 1 where the two overlap fully.
};
/// The convolution of two vectors, by direct sums. Throws ValueError if either is empty.
TRINE_API Tensor convolve(Tensor a, Tensor v, ConvolveMode mode = ConvolveMode::full);

}  // namespace trine
