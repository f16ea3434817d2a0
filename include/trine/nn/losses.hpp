// Losses.
#pragma once

#include <cstdint>
#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::nn {

/// How the samples' losses are put together.
enum class LossReduction : std::uint8_t { none, mean, sum };

/// The options of cross_entropy.
struct CrossEntropyOptions {
  std::optional<Tensor> weight{};    ///< One for each class.
  std::int64_t ignore_index = -100;  ///< Samples of this class have no loss, and do not count.
  LossReduction reduction = LossReduction::mean;
  double label_smoothing = 0;  ///< The share of each target that is spread over all classes.
};

/// -sum(target * log_softmax(input)) over the classes of logits (C), (N, C) or (N, C, ...), in the
/// dtype that softmax gives.
///
/// The target is either integer class indices, in the input's shape less the axis of classes, or
/// floating probabilities in the input's shape. With indices the mean divides by the total weight
/// of the samples that count, and is NaN if none does.
///
/// Throws ValueError for a bad shape or option, and TypeError for a bad dtype. An index that is not
/// from 0 to C - 1 throws IndexError: on the CPU at once, on a GPU by the next read.
TRINE_API Tensor cross_entropy(Tensor input, Tensor target,
                               const CrossEntropyOptions& options = {});

}  // namespace trine::nn
