// Normalisation. Each function standardises its input over some axes, multiplies by the weight and
// adds the bias. No finite input overflows, and a large offset does no harm.
//
// The result has the input's dtype, or float64 for integers and bools. 8- and 16-bit floats are
// computed in float32. Complex numbers throw TypeError, and a bad shape or option ValueError.
#pragma once

#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::nn {

/// input / sqrt(mean(input^2) + eps) over the last axes, which have `normalized_shape`, as the
/// weight does. By default eps is the machine epsilon of the dtype that it computes in.
TRINE_API Tensor rms_norm(Tensor input, const Shape& normalized_shape,
                          std::optional<Tensor> weight = {}, std::optional<double> eps = {});

/// (input - mean) / sqrt(variance + eps) over the same axes.
TRINE_API Tensor layer_norm(Tensor input, const Shape& normalized_shape,
                            std::optional<Tensor> weight = {}, std::optional<Tensor> bias = {},
                            double eps = 1e-5);

// These take an input (N, C, ...), and a weight and a bias (C).

/// The same over each of a sample's groups of channels.
TRINE_API Tensor group_norm(Tensor input, AnyInteger num_groups, std::optional<Tensor> weight = {},
                            std::optional<Tensor> bias = {}, double eps = 1e-5);

/// The options of batch_norm.
struct BatchNormOptions {
  bool training = false;
  double momentum = 0.1;  ///< The share of the new statistics in the running ones.
  double eps = 1e-5;
};

/// Standardises each channel by the running statistics (C) or, in training, by the batch's own.
///
/// Training also assigns to the running statistics, unless both are null: they move towards the
/// batch's mean and unbiased variance, which count as constants. It needs two values a channel.
TRINE_API Tensor batch_norm(Tensor input, Tensor* running_mean, Tensor* running_var,
                            std::optional<Tensor> weight = {}, std::optional<Tensor> bias = {},
                            const BatchNormOptions& options = {});

/// The options of instance_norm.
struct InstanceNormOptions {
  bool use_input_stats = true;  ///< As `training` is for batch_norm.
  double momentum = 0.1;
  double eps = 1e-5;
};

/// As batch_norm, with statistics for each channel of each sample. The running ones move towards
/// their mean over the samples.
TRINE_API Tensor instance_norm(Tensor input, Tensor* running_mean = nullptr,
                               Tensor* running_var = nullptr, std::optional<Tensor> weight = {},
                               std::optional<Tensor> bias = {},
                               const InstanceNormOptions& options = {});

}  // namespace trine::nn
