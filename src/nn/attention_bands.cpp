// Handing attention and its gradients to a device's routines for any number of queries.
#include <algorithm>
#include <numeric>
#include <utility>

#include "backend/attention.hpp"
#include "backend/registry.hpp"
#include "backend/settings.hpp"
#include "graph/primitives.hpp"
#include "nn/attention_passes.hpp"
#include "ops/axis.hpp"
#include "ops/map.hpp"
#include "ops/matmul.hpp"
#include "trine/views.hpp"

namespace trine::detail {

namespace {

// The queries that one core takes at a time, roughly.
constexpr std::int64_t queries_in_a_band = 64;

std::int64_t core_count() {
  static const std::int64_t cores = usable_cores();
  return cores;
}

// Products are faster where the queries would leave vectors or cores idle, or a band outgrow the
// cache.
bool suits_bands(const Attending& call, const Tensors& in) {
  constexpr std::int64_t few_scores = std::int64_t{1} << 15U;
  const std::int64_t queries = in[0].shape(-2);
  const std::int64_t width = in[0].shape(-1);
  const std::int64_t bands =
      element_count(batch_of(call.scores)) * ceil_divide(queries, queries_in_a_band);
  return call.dropout == 0 && width > 0 &&
         std::max(width, in[2].shape(-1)) <= Attention::max_width &&
         queries >= (call.scores.back() < 32 ? 8 : 2) &&
         (2 * bands > core_count() || element_count(call.scores) <= few_scores);
}

// The query, the key, the value and any mask, as the routines take them.
Tensors banded_operands(const Attending& call, const Tensors& in) {
  Tensors operands = in;
  for (Tensor& x : std::span(operands).first(3)) {
    const Shape shape = joined(batch_of(call.scores), {x.shape(-2), x.shape(-1)});
    const DType wide = wide_dtype(x.dtype());
    x = convert(std::move(x), wide);
    if (x.shape() != shape) x = broadcast_to(std::move(x), shape);
  }
  if (call.has_mask) operands[3] = broadcast_to(std::move(operands[3]), call.scores);
  return operands;
}

BandedAttention banded_job(const Attending& call, std::span<const BufferView> views,
                           BufferView out) {
  return {views[0],       views[1],   views[2],      call.has_mask ? views[3] : BufferView(),
          std::move(out), call.scale, call.is_causal};
}

// Enough to share a few heads evenly among the cores.
std::int64_t gradient_slices(std::int64_t heads, std::int64_t queries) {
  const std::int64_t cores = core_count();
  return std::min({cores / std::gcd(heads, cores), ceil_divide(4 * cores, heads),
                   ceil_divide(queries, queries_in_a_band)});
}

}  // namespace

std::optional<Tensor> try_attend_by_bands(const Attending& call, const Tensors& in) {
  if (!backend_of(in[0].device()).routines().banded_attention || !suits_bands(call, in))
    return std::nullopt;
  const auto run = [&](Backend& backend, std::span<const BufferView> views) {
    Shape shape = call.scores;
    shape.back() = views[2].shape.back();
    const BandedAttention job = banded_job(call, views, backend.allocate(views[0].dtype, shape));
    backend.routines().banded_attention(job);
    return job.out;
  };
  return convert(call_routine(banded_operands(call, in), run), in[0].dtype());
}

Tensors try_gradients_by_bands(const Attending& call, const Tensors& in, const Tensor& cotangent) {
  if (!backend_of(in[0].device()).routines().attention_gradients || !suits_bands(call, in) ||
      call.scores.back() > AttentionGradients::max_keys || is_traced(cotangent) ||
      std::ranges::any_of(in, is_traced)) {
    return {};
  }
  Tensors operands = banded_operands(call, in);
  // A key that many heads share gets a gradient from each, which must not outgrow the operands.
  if ((operands[1].size() + operands[2].size()) / 4 > in[0].size() + in[1].size() + in[2].size())
    return {};
  operands.push_back(convert(cotangent, operands[0].dtype()));
  const std::int64_t slices =
      gradient_slices(element_count(batch_of(call.scores)), in[0].shape(-2));
  Tensors gradients(3);
  gradients[0] = call_routine(operands, [&](Backend& backend, std::span<const BufferView> views) {
    const DType dtype = views[0].dtype;
    const AttentionGradients job{banded_job(call, views, views.back()),
                                 backend.allocate(dtype, views[0].shape),
                                 backend.allocate(dtype, joined(slices, views[1].shape)),
                                 backend.allocate(dtype, joined(slices, views[2].shape))};
    backend.routines().attention_gradients(job);
    gradients[1] = wrap(backend, job.of_key);
    gradients[2] = wrap(backend, job.of_value);
    return job.of_query;
  });
  return gradients;
}

}  // namespace trine::detail
