// Attention.
#pragma once

#include <optional>

#include "trine/export.hpp"
#include "trine/random.hpp"
#include "trine/tensor.hpp"

namespace trine::nn {

/// The options of scaled_dot_product_attention.
struct AttentionOptions {
  /// Broadcasts to the scores, (..., queries, keys). One of bools is true where a query may see a
  /// key, and one of floats is added to the scaled scores.
  std::optional<Tensor> attn_mask{};
  double dropout_p = 0;           ///< The chance that a weight is dropped. Needs a generator.
  bool is_causal = false;         ///< Whether query i sees only keys 0 to i, besides the mask.
  std::optional<double> scale{};  ///< By default 1 / sqrt(width).
  /// Whether axis -3 of the key and the value may have fewer heads than the query's, each of which
  /// then serves a run of neighbouring query heads.
  bool enable_gqa = false;
  Generator* generator = nullptr;
};

/// softmax(scale * query @ key^T + mask) @ value, for query (..., queries, width), key (..., keys,
/// width) and value (..., keys, outputs), as (..., queries, outputs). Earlier axes broadcast.
///
/// A query that sees no key gives zeros. Scores are in at least float32. For long sequences only a
/// block of them exists at a time, also in a first derivative. Throws ValueError for shapes that do
/// not match or a bad option, and TypeError unless the operands promote to a real floating dtype.
TRINE_API Tensor scaled_dot_product_attention(Tensor query, Tensor key, Tensor value,
                                              AttentionOptions options = {});

}  // namespace trine::nn
