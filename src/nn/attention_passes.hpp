// Attention and its derivatives, on operands that have been checked.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/derivative.hpp"

namespace trine::detail {

inline constexpr std::string_view attention_name = "scaled_dot_product_attention";

enum AttentionInput : std::uint8_t { query_input, key_input, value_input, mask_input };

struct Attending {
  Shape scores;  ///< (batch..., queries, keys)
  double scale = 1;
  double dropout = 0;
  bool is_causal = false;
  bool has_mask = false;

  std::size_t differentiable_inputs() const { return has_mask ? 4 : 3; }
};

/// The inputs all have as many axes as the scores, which are not empty. They are the query, which
/// has every batch axis in full, the key and the value, all of one dtype of at least 16 bits; the
/// mask, if there is one, of bools or that dtype's wide_dtype; and, for dropout, a random uint32
/// for each query and one for each key.
Tensor attend(const Attending& call, Tensors in);

/// The same for inputs that are not traced, if the device has a routine that suits them.
std::optional<Tensor> try_attend_by_rows(const Attending& call, const Tensors& in);
std::optional<Tensor> try_attend_by_bands(const Attending& call, const Tensors& in);

/// Gives the pass its gradients if the device has a routine that suits them, and returns whether.
bool try_pull_back_by_bands(const Attending& call, const Tensors& in, const Tensor& cotangent,
                            BackwardPass& pass);

}  // namespace trine::detail
