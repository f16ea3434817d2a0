// roll and pad: gathers at positions that are computed from the result's own.
#include <algorithm>
#include <optional>
#include <utility>

#include "core/text.hpp"
#include "ops/axis.hpp"
#include "ops/derivative.hpp"
#include "ops/map.hpp"
#include "ops/picks.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/manipulation.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

// The index along one axis, less `shift`. It covers the whole frame, so that the arithmetic on it
// is no broadcast, which would be stored by a kernel of its own.
Tensor shifted_index(std::string_view function, const Frame& frame, std::size_t axis,
                     std::int64_t shift) {
  Strides unit;
  unit.resize(frame.shape.size(), 0);
  unit[axis] = 1;
  const DType dtype = position_dtype(function, frame.device, {0, 2 * frame.shape[axis]});
  return convert(iota(function, frame, unit), dtype) - shift;
}

// The last axis that changes and short ones after it, such as an image's channels, as one axis. The
// CPU then copies long stretches where it would gather each element.
struct JoinedAxes {
  Shape join(Shape shape) const {
    shape.resize(axis + 1, 0);
    shape[axis] *= inner;
    return shape;
  }

  std::size_t axis;
  std::int64_t inner;  // The elements for each position along the axis.
};

// `changes` is 0 for each axis that stays as it is. Unset unless they lie as one axis would.
std::optional<JoinedAxes> joinable_axes(const Tensor& x, const Shape& changes) {
  constexpr std::int64_t long_row = 32;
  if (!x.device().is_cpu() || changes.back() != 0) return std::nullopt;
  JoinedAxes joined{changes.size() - 1, 1};
  for (std::size_t& axis = joined.axis; changes[axis] == 0; --axis) {
    joined.inner *= x.shape()[axis];
    if (joined.inner >= long_row || x.strides()[axis - 1] != x.strides()[axis] * x.shape()[axis])
      return std::nullopt;
  }
  return joined;
}

// The positions modulo the period, with no division if they are within one period of its range.
Tensor wrap_around(Tensor positions, std::int64_t period, Footprint range) {
  if (range.first < -period || range.last >= 2 * period) return std::move(positions) % period;
  if (range.last >= period) positions = where(positions < period, positions, positions - period);
  if (range.first < 0) positions = where(positions < 0, positions + period, positions);
  return positions;
}

// Takes positions from `range` into an axis of the given extent.
Tensor fold(Tensor positions, std::int64_t extent, Footprint range, PadMode mode) {
  if (mode == PadMode::wrap) return wrap_around(std::move(positions), extent, range);
  if (extent == 1 || mode == PadMode::constant || mode == PadMode::edge) {
    return clip(std::move(positions), 0, extent - 1);
  }
  const bool repeats_ends = mode == PadMode::symmetric;
  const std::int64_t period = 2 * (repeats_ends ? extent : extent - 1);
  positions = wrap_around(std::move(positions), period, range);
  return minimum(positions, (repeats_ends ? period - 1 : period) - positions);
}

Shape padded_shape(const Shape& shape, std::vector<PadWidths::Pair>& pairs) {
  if (pairs.size() == 1) pairs = std::vector(shape.size(), pairs[0]);
  if (pairs.size() != shape.size()) {
    fail<ValueError>("pad", pairs.size(), " pairs of widths do not match shape ", shape);
  }
  Shape result = shape;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    for (const std::int64_t width : {pairs[axis].before.value, pairs[axis].after.value}) {
      if (width < 0 || __builtin_add_overflow(result[axis], width, &result[axis])) {
        fail<ValueError>("pad", "axis ", axis, " cannot be padded by ", width);
      }
    }
  }
  checked_size("pad", result);
  return result;
}

// The shift of each axis, from 0 to under its extent.
Shape total_shifts(const Shape& shape, const Shape& shifts, const Shape& axes) {
  if (shifts.size() != axes.size() && shifts.size() != 1 && axes.size() != 1) {
    fail<ValueError>("roll", "shifts ", shifts, " do not match axes ", axes);
  }
  Shape totals;
  totals.resize(shape.size(), 0);
  for (std::size_t k = 0; k < (shifts.size() == 1 ? axes.size() : shifts.size()); ++k) {
    const std::size_t axis = checked_axis("roll", axes[axes.size() == 1 ? 0 : k], shape.size());
    const std::int64_t extent = std::max<std::int64_t>(shape[axis], 1);
    totals[axis] = (totals[axis] + shifts[shifts.size() == 1 ? 0 : k] % extent + extent) % extent;
  }
  return totals;
}

Tensor traced_roll(Tensor x, const Shape& shifts) {
  const Shape axes = identity_order(shifts.size());
  Shape back = shifts;
  for (std::int64_t& shift : back) shift = -shift;
  return differentiate_one(
      {.name = "roll",
       .compute = [=](Tensors& in) { return tensors(roll(std::move(in[0]), shifts, axes)); },
       .backward =
           [=](BackwardPass& pass) { pass.give(0, roll(pass.take_cotangent(), back, axes)); },
       .forward = linear_forward},
      tensors(std::move(x)));
}

Tensor traced_constant_pad(Tensor x, const std::vector<PadWidths::Pair>& pairs, Scalar constant) {
  std::vector<Index> inside;
  for (std::size_t axis = 0; axis < pairs.size(); ++axis) {
    const std::int64_t before = pairs[axis].before.value;
    inside.emplace_back(slice(before, before + x.shape()[axis]));
  }
  const PadWidths widths(pairs);
  return differentiate_one(
      {.name = "pad",
       .compute =
           [=](Tensors& in) {
             return tensors(pad(std::move(in[0]), widths, PadMode::constant, constant));
           },
       .backward = [=](BackwardPass& pass) { pass.give(0, index(pass.take_cotangent(), inside)); },
       .forward = [=](ForwardPass& pass) { return tensors(pad(pass.take_tangent(0), widths)); }},
      tensors(std::move(x)));
}

// Takes from each axis at its own padded positions.
Tensor traced_repeating_pad(Tensor x, const std::vector<PadWidths::Pair>& pairs, PadMode mode) {
  for (std::size_t axis = 0; axis < pairs.size(); ++axis) {
    const auto [before, after] = pairs[axis];
    if (before.value == 0 && after.value == 0) continue;
    Tensor positions = pad(iota("pad", {x.device(), x.shape()[axis]}, 1), {before, after}, mode);
    x = take(std::move(x), std::move(positions), axis);
  }
  return x;
}

// For the modes that keep the order of neighbours, and so of the elements within a position.
std::optional<Tensor> try_pad_joined(const Tensor& x, const Shape& padded,
                                     std::vector<PadWidths::Pair> pairs, PadMode mode,
                                     Scalar constant) {
  if (mode != PadMode::constant && mode != PadMode::wrap) return std::nullopt;
  Shape growth = padded;
  for (std::size_t axis = 0; axis < growth.size(); ++axis) growth[axis] -= x.shape()[axis];
  const std::optional<JoinedAxes> joined = joinable_axes(x, growth);
  if (!joined) return std::nullopt;
  while (pairs.size() > joined->axis + 1) pairs.pop_back();
  pairs.back().before.value *= joined->inner;
  pairs.back().after.value *= joined->inner;
  const PadWidths widths(std::move(pairs));
  return reshape(pad(reshape(x, joined->join(x.shape())), widths, mode, constant), padded);
}

Tensor roll_axes(Tensor x, const Shape& shifts, const Shape& axes) {
  const Frame frame{x.device(), x.shape()};
  const Shape totals = total_shifts(frame.shape, shifts, axes);
  const auto moved = std::ranges::count_if(totals, [](std::int64_t shift) { return shift != 0; });
  if (moved == 0 || x.size() == 0) return x;
  if (is_traced(x)) return traced_roll(std::move(x), totals);
  if (const std::optional<JoinedAxes> joined = joinable_axes(x, totals)) {
    const Shape longer = joined->join(totals);
    x = reshape(std::move(x), joined->join(frame.shape));
    return reshape(roll_axes(std::move(x), longer, identity_order(longer.size())), frame.shape);
  }
  Strides walk = x.strides();
  std::vector<Pick> picks;
  for (std::size_t axis = 0; axis < totals.size(); ++axis) {
    if (totals[axis] == 0) continue;
    Tensor positions = shifted_index("roll", frame, axis, totals[axis]);
    // A single pick counts negative positions from the end by itself.
    if (moved > 1) positions = wrap_around(std::move(positions), frame.shape[axis], {-1, 0});
    picks.push_back({axis, std::move(positions)});
    walk[axis] = 0;
  }
  return gather("roll", std::move(x), frame.shape, walk, std::move(picks));
}

}  // namespace

Tensor roll(Tensor x, const Shape& shifts, const Axes& axes) {
  if (!axes.is_all()) return roll_axes(std::move(x), shifts, axes.list());
  const Shape shape = x.shape();
  return reshape(roll_axes(ravel(std::move(x)), shifts, 0), shape);
}

PadWidths::PadWidths(AnyInteger before, AnyInteger after) : pairs_{{before, after}} {}
PadWidths::PadWidths(std::initializer_list<Pair> pairs) : pairs_(pairs) {}
PadWidths::PadWidths(std::vector<Pair> pairs) : pairs_(std::move(pairs)) {}

Tensor pad(Tensor x, const PadWidths& widths, PadMode mode, Scalar constant) {
  const Shape shape = x.shape();
  std::vector<PadWidths::Pair> pairs = widths.pairs();
  const Frame frame{x.device(), padded_shape(shape, pairs)};
  const DType dtype = x.dtype();
  if (frame.shape == shape) return x;
  if (x.size() == 0) {
    for (std::size_t axis = 0; mode != PadMode::constant && axis < shape.size(); ++axis) {
      if (shape[axis] == 0 && frame.shape[axis] > 0) {
        fail<ValueError>("pad", "axis ", axis, " is empty, so only a constant can extend it");
      }
    }
    return traced_constant(fill("pad", frame, dtype, constant), x);
  }
  if (is_traced(x)) {
    return mode == PadMode::constant ? traced_constant_pad(std::move(x), pairs, constant)
                                     : traced_repeating_pad(std::move(x), pairs, mode);
  }
  if (std::optional<Tensor> result = try_pad_joined(x, frame.shape, pairs, mode, constant))
    return *std::move(result);
  Strides walk = x.strides();
  std::vector<Pick> picks;
  Operand is_inside = true;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (frame.shape[axis] == shape[axis]) continue;
    const std::int64_t before = pairs[axis].before.value;
    Tensor wanted = shifted_index("pad", frame, axis, before);
    Tensor positions = fold(wanted, shape[axis], {-before, frame.shape[axis] - 1 - before}, mode);
    if (mode == PadMode::constant) is_inside = std::move(is_inside) & (positions == wanted);
    picks.push_back({axis, std::move(positions)});
    walk[axis] = 0;
  }
  Tensor values = gather("pad", std::move(x), frame.shape, walk, std::move(picks));
  if (mode != PadMode::constant) return values;
  Operand inner = std::move(values);
  Operand border = constant;
  return select("pad", frame, dtype, is_inside, inner, border);
}

}  // namespace trine
