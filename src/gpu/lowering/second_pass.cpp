#include "gpu/lowering/second_pass.hpp"

#include <algorithm>

namespace trine::detail::gpu {

namespace {

// Runs one of the job's reduce steps by itself.
void reduce_into(Backend& backend, const Job& job, const Step& step, const ArrayArgument& result) {
  Job single(job.launch.extents, job.launch.row_axes);
  std::vector<Job::Position> moved(job.plan.steps.size());
  for (std::size_t i = 0; i < step.operand_count; ++i) {
    moved[step.operands[i]] = single.copy(job.plan.steps[step.operands[i]], job.launch, moved);
  }
  single.add({.kind = StepKind::store, .level = Level::row, .dtype = step.dtype}, result,
             {single.copy(step, job.launch, moved)});
  single.run(backend);
}

// A kernel for each reduce step, and a map for the other row steps. A stored result is read back
// from its own array, so the map binds no more than the first plan was counted to.
void run_apart(Backend& backend, const Job& job) {
  Shape rows = job.launch.extents;
  rows.resize(job.launch.row_axes);
  Job rest(rows, rows.size());
  const std::vector<Step>& steps = job.plan.steps;
  std::vector<Job::Position> moved(steps.size());
  std::vector<bool> is_done(steps.size());
  std::vector<BufferView> temporaries;
  for (std::size_t position = 0; position < steps.size(); ++position) {
    Step step = steps[position];
    if (step.level == Level::element || is_done[position]) continue;
    if (step.kind != StepKind::reduce) {
      step.level = Level::element;
      moved[position] = rest.copy(step, job.launch, moved);
      continue;
    }
    const auto store = std::ranges::find_if(steps, [&](const Step& other) {
      return other.kind == StepKind::store && other.operands[0] == position;
    });
    ArrayArgument result;
    if (store == steps.end()) {
      result = argument_for(temporaries.emplace_back(backend.allocate(step.dtype, rows)));
    } else {
      result = job.launch.arrays[store->slot];
      is_done[static_cast<std::size_t>(store - steps.begin())] = true;
    }
    reduce_into(backend, job, step, result);
    moved[position] = rest.add({.kind = StepKind::load, .dtype = step.dtype}, result);
  }
  if (std::ranges::count(rest.plan.steps, StepKind::store, &Step::kind) > 0) rest.run(backend);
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

void run_second_pass(Backend& backend, Job job) {
  // If it needs yet another pass, it writes as many partial results as it reads.
  const auto partials =
      static_cast<std::size_t>(std::ranges::count(job.plan.steps, Level::element, &Step::level));
  if (std::max(job.launch.arrays.size(), 2 * partials) <= backend.limits().max_buffers) {
    job.run(backend);
  } else {
    run_apart(backend, job);
  }
}

}  // namespace trine::detail::gpu
