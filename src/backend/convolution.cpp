#include "backend/convolution.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "backend/zeros.hpp"

namespace trine::detail {

namespace {

// The view with `axis` split into groups, which come first.
BufferView in_groups(BufferView view, std::size_t axis, std::int64_t groups) {
  view.strides = contiguous_strides(view.shape);
  view.shape[axis] /= groups;
  view.strides.insert(view.strides.begin(), view.shape[axis] * view.strides[axis]);
  view.shape.insert(view.shape.begin(), groups);
  return view;
}

BufferView with_items_for_channels(BufferView view) {
  std::swap(view.shape[Correlation::item], view.shape[Correlation::channel]);
  std::swap(view.strides[Correlation::item], view.strides[Correlation::channel]);
  return view;
}

// The output slides over the input as a filter would, and the sum runs over the batch.
Correlation for_weight(const Correlation& forward) {
  Correlation result{with_items_for_channels(forward.image), with_items_for_channels(forward.out),
                     with_items_for_channels(forward.filters), forward.slides};
  for (Slide& slide : result.slides) std::swap(slide.stride, slide.dilation);
  return result;
}

void keep_every(BufferView& view, std::size_t axis, std::int64_t first, std::int64_t step) {
  const std::int64_t available = step > 0 ? view.shape[axis] - first : first + 1;
  view.offset += first * view.strides[axis];
  view.shape[axis] = ceil_divide(available, std::abs(step));
  view.strides[axis] *= view.shape[axis] > 1 ? step : 1;
}

// `whole` has the output as its image, the input as out, and the forward slide along this axis.
// Each remainder meets every few taps, and those slide over the output backwards with stride 1.
void add_phases(std::vector<Correlation>& phases, const Correlation& whole, std::size_t which) {
  const std::size_t axis = Correlation::row + which;
  const auto [stride, dilation, padding] = whole.slides[which];
  const std::int64_t common = std::gcd(stride, dilation);
  for (std::int64_t first = 0; first < std::min(stride, whole.out.shape[axis]); ++first) {
    std::int64_t tap = whole.filters.shape[axis] - 1;
    while (tap >= 0 && (tap * dilation - first - padding) % stride != 0) --tap;
    if (tap < 0) continue;
    Correlation& phase = phases.emplace_back(whole);
    keep_every(phase.out, axis, first, stride);
    keep_every(phase.filters, axis, tap, -stride / common);
    phase.slides[which] = {1, dilation / common, (tap * dilation - first - padding) / stride};
  }
}

}  // namespace

Correlation as_correlation(const Convolution& convolution) {
  using enum Convolution::Part;
  const std::int64_t groups = convolution.groups;
  return {in_groups(convolution[input], 1, groups), in_groups(convolution[weight], 0, groups),
          in_groups(convolution[output], 1, groups), convolution.slides};
}

std::vector<Correlation> prepare_correlations(Backend& backend, const Convolution& convolution) {
  const Correlation forward = as_correlation(convolution);
  if (convolution.unknown == Convolution::Part::output) return {forward};
  if (convolution.unknown == Convolution::Part::weight) return {for_weight(forward)};
  std::vector<Correlation> by_rows;
  add_phases(by_rows,
             {forward.out, with_items_for_channels(forward.filters), forward.image, forward.slides},
             0);
  std::vector<Correlation> phases;
  for (const Correlation& rows : by_rows) add_phases(phases, rows, 1);
  std::int64_t covered = 0;
  for (const Correlation& phase : phases) covered += phase.out.size();
  if (covered < convolution.result.size()) write_zeros(backend, convolution.result);
  return phases;
}

}  // namespace trine::detail
