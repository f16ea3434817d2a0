#include "gpu/lowering/job.hpp"

#include <algorithm>

#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

Job::Position Job::add(Step step, std::initializer_list<Position> operands) {
  if (operands.size() != 0) step.operand_count = static_cast<std::uint8_t>(operands.size());
  std::ranges::copy(operands, step.operands.begin());
  plan.steps.push_back(step);
  return static_cast<Position>(plan.steps.size() - 1);
}

Job::Position Job::add(Step step, const ArrayArgument& array,
                       std::initializer_list<Position> operands) {
  step.slot = static_cast<std::uint16_t>(launch.arrays.size());
  launch.arrays.emplace_back(array).strides.resize(launch.extents.size());
  return add(step, operands);
}

Job::Position Job::copy(Step step, const Launch& source, const std::vector<Position>& moved) {
  for (std::size_t i = 0; i < step.operand_count; ++i) step.operands[i] = moved[step.operands[i]];
  if (uses_array(step)) return add(step, source.arrays[step.slot]);
  if (step.kind == StepKind::constant) {
    launch.constants.push_back(source.constants[step.slot]);
    step.slot = static_cast<std::uint16_t>(launch.constants.size() - 1);
  }
  return add(step);
}

Job::Position Job::constant(const Scalar& number, DType dtype) {
  const auto slot = static_cast<std::uint16_t>(launch.constants.size());
  launch.constants.push_back(make_constant("eval", number, dtype));
  return add({.kind = StepKind::constant, .dtype = dtype, .slot = slot});
}

Job::Position Job::map(Op op, DType dtype, std::initializer_list<Position> operands) {
  return add({.level = plan.steps[*operands.begin()].level, .dtype = dtype, .op = op}, operands);
}

void Job::run(Backend& backend) {
  launch.simplify();
  backend.run(plan, launch);
}

ArrayArgument argument_for(const BufferView& view) {
  ArrayArgument array{.storage = view.storage.get(), .strides = view.strides};
  for (std::size_t axis = 0; axis < view.shape.size(); ++axis) {
    if (view.shape[axis] == 1) array.strides[axis] = 0;
  }
  return array;
}

}  // namespace trine::detail::gpu
