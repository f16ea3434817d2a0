#include "gpu/lowering/wide_gather.hpp"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "gpu/gpu_backend.hpp"
#include "gpu/lowering/job.hpp"
#include "gpu/lowering/tiling.hpp"

namespace trine::detail::gpu {

namespace {

// The positions that one window holds.
std::int64_t window_extent(DType dtype, const ArrayArgument& array, std::size_t window_bytes) {
  return max_span(dtype, window_bytes) / 2 /
             std::max<std::int64_t>(std::abs(array.gather_stride), 1) +
         1;
}

// Runs the steps that the gather's index needs. The result has one element along each axis on which
// the gathered values do not vary.
BufferView store_indices(GpuBackend& backend, const Plan& plan, const Launch& launch,
                         const Step& gather) {
  std::vector<bool> is_needed(gather.operands[0] + 1U);
  is_needed.back() = true;
  for (std::size_t position = is_needed.size(); position-- > 0;) {
    const Step& step = plan.steps[position];
    for (std::size_t i = 0; is_needed[position] && i < step.operand_count; ++i) {
      is_needed[step.operands[i]] = true;
    }
  }
  Job job(launch.extents, launch.row_axes);
  std::vector<Job::Position> moved(is_needed.size());
  for (std::size_t position = 0; position < is_needed.size(); ++position) {
    if (is_needed[position]) moved[position] = job.copy(plan.steps[position], launch, moved);
  }
  const bool reduces = job.plan.reduces();
  const Level level = reduces ? gather.level : Level::element;
  Shape shape = launch.extents;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    const auto moves = [&](const ArrayArgument& array) { return array.strides[axis] != 0; };
    const bool varies =
        moves(launch.arrays[gather.slot]) || std::ranges::any_of(job.launch.arrays, moves);
    const bool is_reduced = reduces && axis >= launch.row_axes;
    if (is_reduced ? level == Level::row : !varies) shape[axis] = 1;
    if (!is_reduced) job.launch.extents[axis] = shape[axis];
  }
  const DType dtype = plan.steps[gather.operands[0]].dtype;
  BufferView indices = backend.allocate(dtype, shape);
  // The cast lets an element store take an index that is a row step.
  const Job::Position index = job.add({.level = level, .dtype = dtype}, {moved.back()});
  job.add({.kind = StepKind::store, .level = level, .dtype = dtype}, argument_for(indices),
          {index});
  if (!reduces) {
    job.launch.row_axes = shape.size();
    for (Step& step : job.plan.steps) step.level = Level::element;
  }
  job.run(backend);
  return indices;
}

// Writes to `after` what `before` holds, but with the values whose position is at least `start`
// taken from the window of `length` positions there. Later windows mend those that lie beyond it.
void gather_window(GpuBackend& backend, const ArrayArgument& source, std::int64_t start,
                   std::int64_t length, const BufferView& indices, const BufferView& before,
                   const BufferView& after) {
  Job job(indices.shape, indices.shape.size());
  const DType dtype = after.dtype;
  const DType integer = backend.supports(int64) ? int64 : int32;
  const auto constant = [&](std::int64_t number) { return job.constant(number, integer); };
  const auto load = [&](const BufferView& view) {
    return job.add({.kind = StepKind::load, .dtype = view.dtype}, argument_for(view));
  };
  const Step gather{.kind = StepKind::gather, .dtype = dtype};

  const Job::Position index = job.map(Op::cast, integer, {load(indices)});
  // A gather that goes nowhere, for its check against the whole extent.
  job.add(
      gather,
      {.storage = source.storage, .offset = source.offset, .gather_extent = source.gather_extent},
      {index});
  const Job::Position zero = constant(0);
  const Job::Position shift = job.map(Op::where, integer,
                                      {job.map(Op::less, bool_, {index, zero}),
                                       constant(source.gather_extent - start), constant(-start)});
  const Job::Position position = job.map(Op::add, integer, {index, shift});
  const Job::Position within =
      job.map(Op::minimum, integer,
              {job.map(Op::maximum, integer, {position, zero}), constant(length - 1)});
  ArrayArgument window = source;
  window.offset += start * source.gather_stride;
  window.gather_extent = length;
  const Job::Position value = job.map(Op::where, dtype,
                                      {job.map(Op::less, bool_, {position, zero}), load(before),
                                       job.add(gather, window, {within})});
  job.add({.kind = StepKind::store, .dtype = dtype}, argument_for(after), {value});
  job.run(backend);
}

}  // namespace

bool is_wide_gather(const Summary& summary, const Launch& launch, const Step& step,
                    std::size_t window_bytes) {
  if (step.kind != StepKind::gather) return false;
  if (summary.is_row_plan && has_wide_rows(launch, step, window_bytes)) return true;
  const ArrayArgument& array = launch.arrays[step.slot];
  return array.gather_stride != 0 &&
         array.gather_extent > window_extent(step.dtype, array, window_bytes);
}

void run_with_wide_gather(GpuBackend& backend, const Plan& plan, const Launch& launch,
                          std::size_t position) {
  const Step& gather = plan.steps[position];
  const ArrayArgument& source = launch.arrays[gather.slot];
  const BufferView indices = store_indices(backend, plan, launch, gather);
  BufferView values = backend.allocate(gather.dtype, indices.shape);
  BufferView spare = backend.allocate(gather.dtype, indices.shape);
  const std::int64_t extent = window_extent(gather.dtype, source, backend.max_window_bytes());
  for (std::int64_t start = 0; start < source.gather_extent; start += extent) {
    const std::int64_t length = std::min(extent, source.gather_extent - start);
    gather_window(backend, source, start, length, indices, values, spare);
    std::swap(values, spare);
  }
  Plan rest = plan;
  rest.steps[position] = {
      .kind = StepKind::load, .level = gather.level, .dtype = gather.dtype, .slot = gather.slot};
  Launch with_values = launch;
  with_values.arrays[gather.slot] = argument_for(values);
  backend.run(rest, with_values);
}

}  // namespace trine::detail::gpu
