// Convolution, as deep learning means it: the filters are not flipped.
//
// An input is (N, C, length) or (N, C, height, width), or either without N, and the result has the
// same axes. A bias has one entry for each channel of the result. The input and the weight promote,
// integers and bools give float64, and 8- and 16-bit floats accumulate in float32. An option is one
// number for all axes, or one for each. A bad shape or option throws ValueError.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "trine/export.hpp"
#include "trine/nn/options.hpp"
#include "trine/tensor.hpp"

namespace trine::nn {

/// The zeros at both ends of each axis: `1`, `{1, 2}`, "valid" for none, or "same" for as many as
/// keep the size, an odd one going last. "same" needs a stride of 1.
class TRINE_API Padding {
 public:
  /// From one width, or from one for each axis.
  template <detail::Integer T>
  Padding(T width) : widths_(width) {}
  Padding(std::initializer_list<AnyInteger> widths) : widths_(widths) {}
  Padding(Shape widths) : widths_(std::move(widths)) {}
  /// Throws ValueError for any other word.
  Padding(std::string_view word);
  Padding(const char* word) : Padding(std::string_view(word != nullptr ? word : "")) {}

  /// Whether it was made from "same".
  bool is_same() const { return is_same_; }
  /// Unless it is "same".
  const Shape& widths() const { return widths_; }

 private:
  Shape widths_{0};
  bool is_same_ = false;
};

/// The options of conv1d and conv2d.
struct ConvOptions {
  detail::ByNameOnly by_name_only{};
  Shape stride = 1;
  Padding padding = 0;
  Shape dilation = 1;       ///< The distance between a filter's taps.
  std::int64_t groups = 1;  ///< Each group of filters sees one group of channels.
};

/// The weight is (filters, C / groups, taps).
TRINE_API Tensor conv1d(Tensor input, Tensor weight, std::optional<Tensor> bias = {},
                        const ConvOptions& options = {});
/// The weight is (filters, C / groups, rows, columns).
TRINE_API Tensor conv2d(Tensor input, Tensor weight, std::optional<Tensor> bias = {},
                        const ConvOptions& options = {});

/// The options of conv_transpose1d and conv_transpose2d.
struct ConvTransposeOptions {
  detail::ByNameOnly by_name_only{};
  Shape stride = 1;
  Shape padding = 0;         ///< Taken off both ends of the result.
  Shape output_padding = 0;  ///< Added to its far end. Less than the stride or the dilation.
  std::int64_t groups = 1;
  Shape dilation = 1;
};

/// The transpose of conv1d, which spreads each element out. The weight is (C, filters / groups,
/// taps).
TRINE_API Tensor conv_transpose1d(Tensor input, Tensor weight, std::optional<Tensor> bias = {},
                                  const ConvTransposeOptions& options = {});
/// The weight is (C, filters / groups, rows, columns).
TRINE_API Tensor conv_transpose2d(Tensor input, Tensor weight, std::optional<Tensor> bias = {},
                                  const ConvTransposeOptions& options = {});

}  // namespace trine::nn
