#include "gpu/lowering/second_pass.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace trine::detail::gpu {

namespace {

// One of the job's reduce steps by itself.
Job reduce_into(const Job& job, const Step& step, const ArrayArgument& result) {
  Job single(job.launch.extents, job.launch.row_axes);
  std::vector<Job::Position> moved(job.plan.steps.size());
  for (std::size_t i = 0; i < step.operand_count; ++i) {
    moved[step.operands[i]] = single.copy(job.plan.steps[step.operands[i]], job.launch, moved);
  }
  single.add({.kind = StepKind::store, .level = Level::row, .dtype = step.dtype}, result,
             {single.copy(step, job.launch, moved)});
  return single;
}

std::ptrdiff_t arrays_in(const Job& job, const Storage* block) {
  return std::ranges::count(job.launch.arrays, block, &ArrayArgument::storage);
}

std::size_t buffers_of(const Job& job, const Limits& limits) {
  std::size_t count = 0;
  std::set<const Storage*> shared;
  for (const ArrayArgument& array : job.launch.arrays) {
    if (array.storage == nullptr) continue;
    const bool is_large = array.storage->bytes() > limits.largest_shared_block;
    if (is_large || shared.insert(array.storage).second) ++count;
  }
  return count;
}

// A kernel for each reduce step, and a map for the other row steps. A result that has a block to
// itself is read back from there, so the map binds no more than the first plan was counted to.
std::vector<Job> take_apart(const Job& job, const Allocate& allocate) {
  Shape rows = job.launch.extents;
  rows.resize(job.launch.row_axes);
  Job rest(rows, rows.size());
  const std::vector<Step>& steps = job.plan.steps;
  std::vector<Job::Position> moved(steps.size());
  std::vector<bool> is_done(steps.size());
  std::vector<Job> jobs;
  for (std::size_t position = 0; position < steps.size(); ++position) {
    Step step = steps[position];
    if (step.level == Level::element || is_done[position]) continue;
    if (step.kind != StepKind::reduce) {
      step.level = Level::element;
      moved[position] = rest.copy(step, job.launch, moved);
      continue;
    }
    const auto store = std::ranges::find_if(steps, [&](const Step& other) {
      return other.kind == StepKind::store && other.operands[0] == position &&
             arrays_in(job, job.launch.arrays[other.slot].storage) == 1;
    });
    ArrayArgument result;
    if (store == steps.end()) {
      result = argument_for(allocate(step.dtype, rows));
    } else {
      result = job.launch.arrays[store->slot];
      is_done[static_cast<std::size_t>(store - steps.begin())] = true;
    }
    jobs.push_back(reduce_into(job, step, result));
    moved[position] = rest.add({.kind = StepKind::load, .dtype = step.dtype}, result);
  }
  if (std::ranges::count(rest.plan.steps, StepKind::store, &Step::kind) > 0) {
    jobs.push_back(std::move(rest));
  }
  return jobs;
}

}  // namespace

Job second_pass(const Plan& plan, const Launch& launch, const std::vector<BufferView>& partials,
                std::int64_t parts) {
  Shape extents = launch.extents;
  extents.resize(launch.row_axes);
  Strides strides = contiguous_strides(extents);
  extents.push_back(parts);
  strides.push_back(launch.rows());

  Job job(extents, launch.row_axes);
  std::vector<Job::Position> moved(plan.steps.size());
  auto partial = partials.begin();
  for (std::size_t position = 0; position < plan.steps.size(); ++position) {
    const Step& step = plan.steps[position];
    for (std::size_t i = 0; step.kind == StepKind::reduce && i < step.operand_count;
         ++i, ++partial) {
      const Job::Position load = job.add({.kind = StepKind::load, .dtype = partial->dtype},
                                         {.storage = partial->storage.get(), .strides = strides});
      moved[step.operands[i]] = load;
    }
    if (step.level == Level::row) moved[position] = job.copy(step, launch, moved);
  }
  job.launch.simplify();
  return job;
}

std::vector<Job> within_limits(Job job, const Limits& limits, const Allocate& allocate) {
  // If it needs yet another pass, it writes as many partial results as it reads.
  const auto partials =
      static_cast<std::size_t>(std::ranges::count(job.plan.steps, Level::element, &Step::level));
  if (std::max(buffers_of(job, limits), 2 * partials) <= limits.max_buffers)
    return {std::move(job)};
  return take_apart(job, allocate);
}

}  // namespace trine::detail::gpu
