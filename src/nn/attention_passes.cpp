// Attention as products and a fused softmax, on a block of the scores at a time. The derivatives
// keep only the operands, and compute each block's weights again, as in Rabe and Staats,
// "Self-attention does not need O(n^2) memory".
#include "nn/attention_passes.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "nn/attention_blocks.hpp"
#include "ops/map.hpp"
#include "ops/matmul.hpp"
#include "trine/creation.hpp"
#include "trine/elementwise.hpp"
#include "trine/operators.hpp"
#include "trine/reductions.hpp"
#include "trine/runtime.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine::detail {

namespace {

constexpr double hidden_score = -std::numeric_limits<double>::infinity();

constexpr std::array inputs_follow{Follows::queries, Follows::keys, Follows::keys, Follows::scores};

// Wellons's "lowbias32", in which each bit of the result depends evenly on each bit of the word.
Tensor scramble(Tensor word) {
  word = (word ^ (word >> 16)) * 0x7FEB352DU;
  word = (word ^ (word >> 15)) * 0x846CA68BU;
  return word ^ (word >> 16);
}

// The change in a softmax's result for one in its argument. The Jacobian is symmetric, so this
// serves both directions.
Tensor through_softmax(const Tensor& weights, const Tensor& change) {
  return weights * (change - sum(weights * change, -1, keepdims));
}

class AttentionBlock {
 public:
  AttentionBlock(const Attending& call, const Tensors& in, const ScoreBlock& block)
      : call_(call), in_(in), block_(block), dtype_(in[0].dtype()), wide_(wide_dtype(dtype_)) {}

  Tensor output() const { return weighted(weights(), input(value_input), dtype_); }

  // The parts of the wanted inputs' gradients, in order.
  Tensors gradients(const Pass& pass, const Tensor& whole_cotangent) const {
    const Tensor cotangent = block_.of(whole_cotangent, Follows::queries);
    auto [used_weights, of_scores] = weights_and_gradient(cotangent);
    Tensors parts;
    const auto add_product = [&](AttentionInput which, Tensor left, Tensor right) {
      if (!pass.wants(which)) return;
      const Shape shape = block_.of(in_[which].shape(), inputs_follow[which]);
      parts.push_back(matmul_summed_to(std::move(left), std::move(right), shape, wide_));
    };
    const bool wants_mask = call_.has_mask && pass.wants(mask_input);
    const Tensor exact = wants_mask ? of_scores : Tensor();
    of_scores = convert(std::move(of_scores) * call_.scale, dtype_);
    eval(used_weights, of_scores);
    add_product(query_input, of_scores, input(key_input));
    add_product(key_input, matrix_transpose(std::move(of_scores)), input(query_input));
    add_product(value_input, matrix_transpose(std::move(used_weights)), cotangent);
    if (wants_mask) parts.push_back(fit_cotangent(exact, TensorForm(input(mask_input))));
    return parts;
  }

  // `tangents` has one for each wanted input, in the input's place.
  Tensor tangent(const Pass& pass, const Tensors& tangents) const {
    const auto part = [&](AttentionInput which) {
      return block_.of(tangents[which], inputs_follow[which]);
    };
    Tensor of_scores = zeros({}, {wide_, in_[0].device()});
    if (pass.wants(query_input)) of_scores = dots(part(query_input), input(key_input));
    if (pass.wants(key_input)) {
      of_scores = std::move(of_scores) + dots(input(query_input), part(key_input));
    }
    of_scores = std::move(of_scores) * call_.scale;
    if (call_.has_mask && pass.wants(mask_input))
      of_scores = std::move(of_scores) + part(mask_input);
    const Tensor all = weights();
    Tensor total = weighted(through_softmax(all, of_scores), input(value_input), wide_);
    if (pass.wants(value_input)) total = std::move(total) + weighted(all, part(value_input), wide_);
    return total;
  }

 private:
  Tensor input(AttentionInput which) const { return block_.of(in_[which], inputs_follow[which]); }

  // The dot product of each row of one with each row of the other.
  Tensor dots(Tensor rows, Tensor others) const {
    return multiply_matrices(attention_name, std::move(rows), matrix_transpose(std::move(others)),
                             wide_);
  }

  Tensor weighted(Tensor weights, Tensor values, DType dtype) const {
    return multiply_matrices(attention_name, convert(dropped(std::move(weights)), dtype_),
                             std::move(values), dtype);
  }

  Tensor scores() const {
    Tensor scores = dots(input(query_input), input(key_input)) * call_.scale;
    if (call_.has_mask) {
      Tensor mask = input(mask_input);
      scores = mask.dtype() == bool_ ? where(std::move(mask), std::move(scores), hidden_score)
                                     : std::move(scores) + std::move(mask);
    }
    if (!call_.is_causal) return scores;
    const std::size_t query_axis = block_.first.size() - 2;
    const Frame square{scores.device(), {block_.extents[query_axis], block_.extents.back()}};
    return where(iota(attention_name, square, {-1, 1}) <= block_.first[query_axis],
                 std::move(scores), hidden_score);
  }

  // The softmax, but with zeros in a row that is all hidden.
  Tensor weights() const {
    const Tensor all = scores();
    const Tensor top = max(all, -1, keepdims);
    const Tensor powers = exp(all - where(top == hidden_score, 0, top));
    const Tensor total = sum(powers, -1, keepdims);
    return powers * (1 / where(total == 0, 1, total));
  }

  // The same weights go in every pass, whatever the blocks.
  Tensor dropped(Tensor x) const {
    if (call_.dropout == 0) return x;
    const Tensor word = scramble(block_.of(in_[in_.size() - 2], Follows::scores) +
                                 block_.of(in_.back(), Follows::scores));
    const auto threshold = static_cast<std::uint32_t>(std::ldexp(call_.dropout, 31));
    const double gain = call_.dropout < 1 ? 1 / (1 - call_.dropout) : 0;
    return where((word >> 1) >= threshold, std::move(x) * gain, 0);
  }

  // The weights that met the values, and the gradient of the masked scores.
  std::pair<Tensor, Tensor> weights_and_gradient(const Tensor& cotangent) const {
    const Tensor of_weights = dropped(dots(cotangent, input(value_input)));
    const Tensor all = weights();
    return {convert(dropped(all), dtype_), through_softmax(all, of_weights)};
  }

  const Attending& call_;
  const Tensors& in_;
  const ScoreBlock& block_;
  DType dtype_;
  DType wide_;
};

// The output, or its tangent, from its blocks.
template <class Part>
Tensors attend_by_blocks(const Attending& call, const Tensors& in, const Part& part) {
  Shape shape = call.scores;
  shape.back() = in[value_input].shape(-1);
  return for_score_blocks(
      call.scores, in[0].device(), call.is_causal, {{shape, Follows::queries}},
      [&](const ScoreBlock& block) { return tensors(part(AttentionBlock(call, in, block))); });
}

Tensors attention_inputs(const Pass& pass) {
  Tensors in;
  for (std::size_t i = 0; i < pass.inputs().size(); ++i) in.push_back(pass.input(i));
  return in;
}

void attention_backward(const Attending& call, BackwardPass& pass) {
  const Tensors in = attention_inputs(pass);
  const Tensor cotangent = pass.take_cotangent();
  if (try_pull_back_by_bands(call, in, cotangent, pass)) return;
  std::vector<BlockedResult> wanted;
  for (std::size_t i = 0; i < call.differentiable_inputs(); ++i) {
    if (pass.wants(i)) wanted.push_back({in[i].shape(), inputs_follow[i]});
  }
  Tensors gradients = for_score_blocks(
      call.scores, cotangent.device(), call.is_causal, wanted, [&](const ScoreBlock& block) {
        return AttentionBlock(call, in, block).gradients(pass, cotangent);
      });
  auto next = gradients.begin();
  for (std::size_t i = 0; i < call.differentiable_inputs(); ++i) {
    if (pass.wants(i)) pass.give(i, std::move(*next++));
  }
}

Tensors attention_forward(const Attending& call, ForwardPass& pass) {
  Tensors tangents(call.differentiable_inputs());
  for (std::size_t i = 0; i < tangents.size(); ++i) {
    if (pass.wants(i)) tangents[i] = pass.tangent(i);
  }
  return attend_by_blocks(call, attention_inputs(pass), [&](const AttentionBlock& block) {
    return block.tangent(pass, tangents);
  });
}

}  // namespace

Tensor attend(const Attending& call, Tensors in) {
  const auto compute = [call](Tensors& plain) {
    if (std::optional<Tensor> output = try_attend_by_rows(call, plain))
      return tensors(std::move(*output));
    if (std::optional<Tensor> output = try_attend_by_bands(call, plain))
      return tensors(std::move(*output));
    return attend_by_blocks(call, plain, std::mem_fn(&AttentionBlock::output));
  };
  if (std::ranges::none_of(in, is_traced)) return std::move(compute(in)[0]);
  return differentiate_one(
      {.name = attention_name,
       .compute = compute,
       .keeps = {.inputs = Keeps::all},
       .backward = [call](BackwardPass& pass) { attention_backward(call, pass); },
       .forward = [call](ForwardPass& pass) { return attention_forward(call, pass); }},
      std::move(in));
}

}  // namespace trine::detail
