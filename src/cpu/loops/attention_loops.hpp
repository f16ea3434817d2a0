// The vector loops of attention. They work on panels, which have a column for each query of a band,
// so a softmax runs down the columns and no vector is ever reduced across its lanes.
#pragma once

#include <cstddef>
#include <cstdint>

#include "core/layout.hpp"
#include "cpu/loops/loops.hpp"

namespace trine::detail::cpu {

/// A row-major matrix whose rows are whole granules, and are aligned. The loops compute on the
/// lanes past the last query too, and what those hold reaches no other lane.
struct Panel {
  std::byte* data;
  std::int64_t rows;
  std::int64_t queries;

  std::int64_t pitch() const { return round_up(queries, granule); }
  std::int64_t size() const { return rows * pitch(); }
  Window window() const { return {data, pitch(), 1}; }
};

/// What turns the dot products in a panel into scores.
struct Scoring {
  double scale = 1;
  const std::byte* addends = nullptr;  ///< A panel, or null.
  const std::byte* visible = nullptr;  ///< A panel of 32-bit booleans, or null.
  std::int64_t lead = 0;               ///< Column c sees the rows up to c + lead.
};

/// A softmax that meets its scores a panel at a time. Each member is one row of a panel.
struct RunningSoftmax {
  std::byte* tops;    ///< The highest scores so far. They start at -infinity.
  std::byte* bases;   ///< The tops at the time of the last weighing. They start likewise.
  std::byte* totals;  ///< The sums of the weights so far. They start at 0.
  std::byte* decays;  ///< What the last weighing made of a weight of 1 from before.
};

struct AttentionLoops {
  /// out = a @ b, plus out * decays unless those are null. `a` has any strides.
  void (*multiply)(const Panel& out, const Window& a, const Panel& b, const std::byte* decays);
  void (*start)(const RunningSoftmax& softmax, std::int64_t pitch);
  /// Makes scores in place, and raises the tops.
  void (*score)(const Panel& dots, const Scoring& scoring, const RunningSoftmax& softmax);
  /// Turns scores into weights, exp(score - top), and adds them to the totals. A weight under the
  /// least normal number is 0.
  void (*weigh)(const Panel& scores, const RunningSoftmax& softmax);
  /// Divides each column by its total, unless that is 0.
  void (*normalize)(const Panel& panel, const RunningSoftmax& softmax);
  /// Turns the gradient of a softmax's result into `scale` times that of its argument. `means` are
  /// the gradient's, down whole columns and under the weights.
  void (*pull_back)(const Panel& gradient, const Panel& weights, const std::byte* means,
                    double scale);
};

/// For float32 and float64.
AttentionLoops find_attention_loops(DType dtype);

}  // namespace trine::detail::cpu
