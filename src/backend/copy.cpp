#include "backend/copy.hpp"

namespace trine::detail {

void copy_view(Backend& backend, const BufferView& source, const BufferView& destination) {
  const DType dtype = destination.dtype;
  Plan plan{{{.kind = StepKind::load, .dtype = source.dtype}}};
  if (source.dtype != dtype)
    plan.steps.push_back({.dtype = dtype, .op = Op::cast, .operand_count = 1});
  const auto value = static_cast<std::uint16_t>(plan.steps.size() - 1);
  plan.steps.push_back({.kind = StepKind::store,
                        .dtype = dtype,
                        .operand_count = 1,
                        .slot = 1,
                        .operands = {value}});
  const auto array_of = [](const BufferView& view) {
    return ArrayArgument{view.storage.get(), view.offset, view.strides};
  };
  Launch launch{source.shape, source.shape.size(), {array_of(source), array_of(destination)}, {}};
  launch.simplify();
  backend.run(plan, launch);
}

}  // namespace trine::detail
