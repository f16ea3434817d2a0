#include "gpu/lowering/timing.hpp"

#include <algorithm>

namespace trine::detail::gpu {

Timing::Timing(const Summary& summary, const Form& form) : due(summary.stages) {
  const std::vector<Step>& steps = summary.plan.steps;
  const auto last_sweep = static_cast<std::uint8_t>(summary.sweeps - 1);
  const AxisSet rows = (AxisSet{1} << form.row_axes) - 1;
  std::vector<std::uint8_t> first_use(steps.size(), last_sweep);
  std::vector<std::uint8_t> last_use(steps.size());
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Step& step = steps[position];
    bool changes = uses_array(step) && (form.arrays[step.slot].moves & ~rows) != 0;
    std::uint8_t sweep = step.kind == StepKind::store ? last_sweep : due[position];
    if (step.kind == StepKind::reduce) --sweep;
    for (const std::uint16_t operand : operands_of(step)) {
      changes |= varies[operand];
      first_use[operand] = std::min(first_use[operand], sweep);
      last_use[operand] = std::max(last_use[operand], sweep);
    }
    varies.push_back(changes && step.level == Level::element);
  }
  std::vector<std::size_t> held(summary.sweeps);
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Step& step = steps[position];
    if (!varies[position] || step.kind == StepKind::store) continue;
    // What all rows share comes from the cache, so it need not take registers until it is used.
    if (step.operand_count == 0 &&
        (step.kind == StepKind::iota || (form.arrays[step.slot].moves & rows) == 0)) {
      due[position] = first_use[position];
    }
    for (std::size_t sweep = due[position]; sweep < last_use[position]; ++sweep) {
      held[sweep] += itemsize(wide_dtype(step.dtype)) / 4;
    }
  }
  held_words = std::ranges::max(held);
}

}  // namespace trine::detail::gpu
