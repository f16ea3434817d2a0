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

// What a routine may allocate beside operands of so many elements. Blocks need less.
std::int64_t affordable_beside(std::int64_t elements) {
  constexpr std::int64_t always = std::int64_t{1} << 20U;
  return always + 8 * std::min(elements, std::int64_t{1} << 56U);
}

bool keeps_cores_busy(const Attending& call, std::int64_t tasks) {
  constexpr std::int64_t few_scores = std::int64_t{1} << 15U;
  return 2 * tasks > machine_cores() || element_count(call.scores) <= few_scores;
}

// Products are faster where the queries would leave vectors idle, or a band outgrow the cache.
bool suits_bands(const Attending& call, const Tensors& in) {
  const std::int64_t width = in[0].shape(-1);
  const bool is_widened = wide_dtype(in[0].dtype()) != in[0].dtype();
  return call.dropout == 0 && width > 0 &&
         std::max(width, in[2].shape(-1)) <= Attention::max_width &&
         in[0].shape(-2) >= (call.scores.back() < 32 ? 8 : 2) &&
         (!is_widened || std::max(in[1].size(), in[2].size()) <= affordable_beside(in[0].size()));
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
  if (call.has_mask)
    operands[mask_input] = broadcast_to(std::move(operands[mask_input]), call.scores);
  return operands;
}

BandedAttention banded_job(const Attending& call, std::span<const BufferView> views,
                           BufferView out) {
  return {views[0],       views[1],   views[2],      call.has_mask ? views[3] : BufferView(),
          std::move(out), call.scale, call.is_causal};
}

// Enough to share a few heads evenly among the cores, as far as memory allows. Each slice has a
// gradient for each head, also of a key that they share. 0 if even one is too much.
std::int64_t gradient_slices(const Attending& call, const Pass& pass, const Tensors& in) {
  const std::int64_t heads = element_count(batch_of(call.scores));
  std::int64_t held = in[0].size();
  std::int64_t widths = 0;
  for (const std::size_t i : {key_input, value_input}) {
    held += pass.wants(i) ? in[i].size() : 0;
    widths += pass.wants(i) ? in[i].shape(-1) : 0;
  }
  const std::int64_t cores = machine_cores();
  const std::int64_t even = std::min({cores / std::gcd(heads, cores), ceil_divide(4 * cores, heads),
                                      ceil_divide(in[0].shape(-2), queries_in_a_band)});
  if (widths == 0) return even;
  return std::min(even, affordable_beside(held) / heads / call.scores.back() / widths);
}

}  // namespace

std::optional<Tensor> try_attend_by_bands(const Attending& call, const Tensors& in) {
  const std::int64_t bands =
      element_count(batch_of(call.scores)) * ceil_divide(in[0].shape(-2), queries_in_a_band);
  if (!backend_of(in[0].device()).routines().banded_attention || !suits_bands(call, in) ||
      !keeps_cores_busy(call, bands)) {
    return std::nullopt;
  }
  const auto run = [&](Backend& backend, std::span<const BufferView> views) {
    Shape shape = call.scores;
    shape.back() = views[2].shape.back();
    const BandedAttention job = banded_job(call, views, backend.allocate(views[0].dtype, shape));
    backend.routines().banded_attention(job);
    return job.out;
  };
  return convert(call_routine(banded_operands(call, in), run), in[0].dtype());
}

bool try_pull_back_by_bands(const Attending& call, const Tensors& in, const Tensor& cotangent,
                            BackwardPass& pass) {
  if (!backend_of(in[0].device()).routines().attention_gradients || !suits_bands(call, in) ||
      call.scores.back() > AttentionGradients::max_keys || call.scores.size() == max_ndim ||
      (call.has_mask && pass.wants(mask_input)) || is_traced(cotangent) ||
      std::ranges::any_of(in, is_traced)) {
    return false;
  }
  const std::int64_t slices = gradient_slices(call, pass, in);
  if (slices == 0 || !keeps_cores_busy(call, slices * element_count(batch_of(call.scores))))
    return false;
  Tensors operands = banded_operands(call, in);
  operands.push_back(convert(cotangent, operands[query_input].dtype()));
  Tensors gradients(3);
  gradients[query_input] =
      call_routine(operands, [&](Backend& backend, std::span<const BufferView> views) {
        const DType dtype = views[0].dtype;
        const auto room_for = [&](std::size_t i) {
          return pass.wants(i) ? backend.allocate(dtype, joined(slices, views[i].shape))
                               : BufferView();
        };
        const AttentionGradients job{banded_job(call, views, views.back()), slices,
                                     backend.allocate(dtype, views[0].shape), room_for(key_input),
                                     room_for(value_input)};
        backend.routines().attention_gradients(job);
        if (pass.wants(key_input)) gradients[key_input] = wrap(backend, job.of_key);
        if (pass.wants(value_input)) gradients[value_input] = wrap(backend, job.of_value);
        return job.of_query;
      });
  for (std::size_t i = 0; i < gradients.size(); ++i) pass.give(i, std::move(gradients[i]));
  return true;
}

}  // namespace trine::detail
