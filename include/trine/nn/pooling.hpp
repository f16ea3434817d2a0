// The largest element, or the mean, of each window. These fuse into whatever uses them.
//
// An input is (N, C, length) or (N, C, height, width), or either without N. A size is one number
// for all axes, or one for each. A bad shape or option throws ValueError, and a complex input
// TypeError.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>

#include "trine/export.hpp"
#include "trine/nn/options.hpp"
#include "trine/tensor.hpp"

namespace trine::nn {

/// The options of the max pools.
struct MaxPoolOptions {
  detail::ByNameOnly by_name_only{};
  Shape stride{};     ///< By default the kernel's size.
  Shape padding = 0;  ///< At most half the kernel's size. It is never the largest.
  Shape dilation = 1;
  bool ceil_mode = false;  ///< Whether a last window that overhangs the end counts.
};

/// In the input's dtype, and NaN for a window that has one. Of equal elements the first counts as
/// the largest, and gets the whole gradient.
TRINE_API Tensor max_pool1d(Tensor input, const Shape& kernel_size,
                            const MaxPoolOptions& options = {});
/// As max_pool1d, over two axes.
TRINE_API Tensor max_pool2d(Tensor input, const Shape& kernel_size,
                            const MaxPoolOptions& options = {});

/// What the max pools with indices give.
struct MaxPoolResult {
  Tensor values;
  Tensor indices;  ///< Where each value is in its channel, counted in row-major order.

  auto tie() { return std::tie(values, indices); }
};

// The max pools, which also tell where each value was.
TRINE_API MaxPoolResult max_pool1d_with_indices(Tensor input, const Shape& kernel_size,
                                                const MaxPoolOptions& options = {});
TRINE_API MaxPoolResult max_pool2d_with_indices(Tensor input, const Shape& kernel_size,
                                                const MaxPoolOptions& options = {});

/// The options of the average pools.
struct AvgPoolOptions {
  detail::ByNameOnly by_name_only{};
  Shape stride{};
  Shape padding = 0;
  bool ceil_mode = false;
  bool count_include_pad = true;  ///< Whether the padding's zeros count. An overhang never does.
  std::optional<std::int64_t> divisor_override{};  ///< Divides each sum in place of the count.
};

/// Integers and bools give float64, and 8- and 16-bit floats accumulate in float32.
TRINE_API Tensor avg_pool1d(Tensor input, const Shape& kernel_size,
                            const AvgPoolOptions& options = {});
/// As avg_pool1d, over two axes.
TRINE_API Tensor avg_pool2d(Tensor input, const Shape& kernel_size,
                            const AvgPoolOptions& options = {});

}  // namespace trine::nn
