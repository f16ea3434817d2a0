// The dense layer.
#pragma once

#include <cstdint>
#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::nn {

/// `gelu` is the erf form, and `gelu_tanh` the tanh form.
enum class Activation : std::uint8_t { none, relu, gelu, gelu_tanh, silu, sigmoid, tanh };

/// The options of linear.
struct LinearOptions {
  Activation activation = Activation::none;
  std::optional<Tensor> residual{};  ///< Added after the activation.
};

/// activation(x @ weight^T + bias) + residual, for x (..., in) and weight (out, in), as (..., out).
///
/// The operands promote, but a real bias is converted to suit floats. They may have any strides.
/// The bias and the residual broadcast to the result. For real floats all of it is one routine,
/// which agrees with the separate ops to rounding. Throws ValueError for shapes that do not match.
TRINE_API Tensor linear(Tensor x, Tensor weight, std::optional<Tensor> bias = {},
                        LinearOptions options = {});

}  // namespace trine::nn
