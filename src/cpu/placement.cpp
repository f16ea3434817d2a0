#include "cpu/placement.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>

namespace trine::detail::cpu {

namespace {

// The first and last of the sweeps that read a step.
struct Readers {
  std::size_t first;
  std::size_t last = 0;

  void include(const Readers& others) {
    first = std::min(first, others.first);
    last = std::max(last, others.last);
  }
};

std::span<const std::uint16_t> operands_of(const Step& step) {
  return {step.operands.data(), step.operand_count};
}

std::vector<Readers> find_readers(const Plan& plan, const Roles& roles,
                                  const std::vector<std::uint8_t>& stages, std::size_t sweeps) {
  std::vector<Readers> readers(plan.steps.size(), {sweeps - 1});
  std::map<std::uint16_t, Readers> records;
  for (std::size_t position = plan.steps.size(); position-- > 0;) {
    const Step& step = plan.steps[position];
    const std::size_t sweep =
        step.kind == StepKind::reduce ? stages[position] - std::size_t{1} : readers[position].first;
    for (const std::uint16_t operand : operands_of(step)) readers[operand].include({sweep, sweep});
    if (const Role role = roles.of(step); role.fields > 1)
      records.try_emplace(role.record, readers[position]).first->second.include(readers[position]);
  }
  for (std::size_t position = 0; position < plan.steps.size(); ++position) {
    if (const Role role = roles.of(plan.steps[position]); role.fields > 1)
      readers[position] = records.at(role.record);
  }
  return readers;
}

}  // namespace

Placement place_steps(const Plan& plan, const Roles& roles) {
  const std::vector<Step>& steps = plan.steps;
  const std::vector<std::uint8_t> stages = plan.stages();
  std::size_t sweeps = 1;
  for (std::size_t position = 0; position < steps.size(); ++position) {
    if (steps[position].level == Level::element)
      sweeps = std::max(sweeps, stages[position] + std::size_t{1});
  }
  const std::vector<Readers> readers = find_readers(plan, roles, stages, sweeps);

  Placement placement{segment_of(sweeps, Cadence::block) + 1, {}};
  const auto is_steady = [&](std::uint16_t operand) {
    if (steps[operand].kind == StepKind::constant) return true;
    if (steps[operand].level == Level::row) return roles.are_rows_steady;
    return cadence_of(placement.segment[operand]) == Cadence::change;
  };
  for (std::size_t position = 0; position < steps.size(); ++position) {
    const Step& step = steps[position];
    if (step.level == Level::row) {
      const std::size_t sweep = step.kind == StepKind::store ? sweeps : stages[position];
      placement.segment.push_back(segment_of(sweep, Cadence::block));
      continue;
    }
    // What a later sweep reads must exist for every tile.
    const bool is_hoisted =
        !roles.is_empty() && readers[position].last <= readers[position].first &&
        (step.kind == StepKind::map || roles.of(step).is_steady) && step.kind != StepKind::store &&
        std::ranges::all_of(operands_of(step), is_steady);
    placement.segment.push_back(
        segment_of(readers[position].first, is_hoisted ? Cadence::change : Cadence::tile));
  }
  return placement;
}

}  // namespace trine::detail::cpu
