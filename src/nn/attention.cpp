// Checking attention's arguments, and lining up their axes.
#include "trine/nn/attention.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/text.hpp"
#include "nn/attention_passes.hpp"
#include "nn/operands.hpp"
#include "ops/axis.hpp"
#include "ops/map.hpp"
#include "ops/matmul.hpp"
#include "trine/error.hpp"
#include "trine/indexing.hpp"
#include "trine/products.hpp"
#include "trine/views.hpp"

namespace trine::nn {

using namespace detail;

namespace {

void check_attention_options(const AttentionOptions& options) {
  require_fraction(attention_name, "dropout_p", options.dropout_p);
  if (options.dropout_p > 0 && options.generator == nullptr) {
    fail<ValueError>(attention_name, "dropout needs a generator");
  }
  const DType mask = options.attn_mask ? options.attn_mask->dtype() : bool_;
  if (mask != bool_ && !is_floating(mask)) {
    fail<TypeError>(attention_name, "the mask must be of bools or floats, not ", mask);
  }
}

// The shape of the scores, in which grouped heads count as the query's.
Shape score_shape(const Tensors& in, bool has_groups) {
  const Shape& query = in[0].shape();
  const Shape& key = in[1].shape();
  const Shape& value = in[2].shape();
  const std::size_t fewest_axes = has_groups ? 3 : 2;
  if (std::min({query.size(), key.size(), value.size()}) < fewest_axes ||
      query.back() != key.back() || in[1].shape(-2) != in[2].shape(-2)) {
    fail<ValueError>(attention_name, "query ", query, ", key ", key, " and value ", value,
                     " must be (..., queries, width), (..., keys, width) and (..., keys, outputs)",
                     has_groups ? ", each after an axis of heads" : "");
  }
  Shape shape = batch_of(query);
  for (Shape batch : {batch_of(key), batch_of(value)}) {
    if (has_groups) {
      const std::int64_t heads = in[0].shape(-3);
      if (batch.back() != heads && (heads == 0 || batch.back() == 0 || heads % batch.back() != 0)) {
        fail<ValueError>(attention_name, "the query's ", heads, " heads do not form ", batch.back(),
                         " equal groups");
      }
      batch.back() = heads;
    }
    broadcast_into("scaled_dot_product_attention (batch axes)", shape, batch);
  }
  shape = joined(std::move(shape), {in[0].shape(-2), in[1].shape(-2)});
  checked_size(attention_name, shape);
  return shape;
}

// Axis -3 as groups and the heads in each, so that a group's key and value broadcast.
Shape in_groups(Shape shape, std::int64_t groups) {
  const std::size_t axis = shape.size() - 3;
  const std::int64_t own_groups = shape[axis] == 1 ? 1 : groups;
  shape[axis] /= own_groups;
  shape.insert(shape.begin() + axis, own_groups);
  return shape;
}

// x with each head repeated, if it has several but fewer than there are groups.
Tensor with_a_head_for_each_group(Tensor x, std::int64_t groups) {
  if (x.shape(-3) == 1 || x.shape(-3) == groups) return x;
  Shape shape = x.shape();
  Shape repeated = shape;
  repeated.insert(repeated.end() - 2, groups / x.shape(-3));
  shape[shape.size() - 3] = groups;
  return reshape(broadcast_to(expand_dims(std::move(x), -3), repeated), shape);
}

void split_heads(Attending& call, Tensors& in) {
  const std::int64_t groups = std::lcm(in[1].shape(-3), in[2].shape(-3));
  if (groups <= 1 || (in[1].shape(-3) == in[0].shape(-3) && in[2].shape(-3) == groups)) return;
  for (Tensor& x : std::span(in).subspan(1, 2))
    x = with_a_head_for_each_group(std::move(x), groups);
  call.scores = in_groups(call.scores, groups);
  for (Tensor& x : in) {
    const Shape shape = in_groups(x.shape(), groups);
    x = reshape(std::move(x), shape);
  }
}

// One draw gives the words of the queries and then those of the keys.
void add_dropout_words(const Shape& scores, Generator& generator, Tensors& in) {
  const std::int64_t queries = scores[scores.size() - 2];
  const std::size_t axis = scores.size() - 2;
  const Tensor words =
      generator.integers(0, UINT32_MAX, joined(batch_of(scores), {queries + scores.back(), 1}),
                         {.dtype = uint32, .device = in[0].device(), .endpoint = true});
  in.push_back(slice_axis(words, axis, 0, queries));
  in.push_back(matrix_transpose(slice_axis(words, axis, queries, whole)));
}

}  // namespace

Tensor scaled_dot_product_attention(Tensor query, Tensor key, Tensor value,
                                    AttentionOptions options) {
  Tensors in = tensors(std::move(query), std::move(key), std::move(value));
  const DType dtype = common_dtype(attention_name, in);
  if (!is_floating(dtype)) fail<TypeError>(attention_name, "takes real floats, not ", dtype);
  check_attention_options(options);
  const std::int64_t width = in[0].ndim() > 0 ? in[0].shape(-1) : 0;
  Attending call{.scores = score_shape(in, options.enable_gqa),
                 .scale = options.scale.value_or(width > 0 ? 1 / std::sqrt(width) : 1),
                 .dropout = options.dropout_p,
                 .is_causal = options.is_causal,
                 .has_mask = options.attn_mask.has_value()};
  // float16 holds every 8-bit float, and weights that those could not.
  const DType computed = itemsize(dtype) == 1 ? float16 : dtype;
  for (Tensor& x : in) x = convert(std::move(x), computed);
  if (std::optional<Tensor>& mask = options.attn_mask) {
    require_same_device(attention_name, in[0].device(), mask->device());
    broadcast_strides("scaled_dot_product_attention (mask)", mask->shape(),
                      TensorAccess::strides(*mask), call.scores);
    const DType mask_dtype = mask->dtype() == bool_ ? bool_ : wide_dtype(dtype);
    in.push_back(convert(std::move(*mask), mask_dtype));
  }
  const Shape batch = batch_of(call.scores);
  const Shape result = joined(batch, {in[0].shape(-2), in[2].shape(-1)});
  const Shape every_query = joined(batch, {in[0].shape(-2), width});
  if (in[0].shape() != every_query) in[0] = broadcast_to(std::move(in[0]), every_query);
  for (Tensor& x : in) {
    const Shape shape = with_leading_ones(x.shape(), result.size());
    if (shape != x.shape()) x = reshape(std::move(x), shape);
  }
  if (call.dropout > 0) add_dropout_words(call.scores, *options.generator, in);
  if (options.enable_gqa) split_heads(call, in);
  // With nothing to weigh, plain products give the zeros and their derivatives.
  const bool is_empty = element_count(call.scores) == 0 || result.back() == 0;
  Tensor output = convert(is_empty ? matmul(matmul(in[0], matrix_transpose(in[1])), in[2])
                                   : attend(call, std::move(in)),
                          dtype);
  return output.shape() == result ? std::move(output) : reshape(std::move(output), result);
}

}  // namespace trine::nn
