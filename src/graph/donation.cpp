#include "graph/donation.hpp"

#include <algorithm>
#include <vector>

#include "backend/recorder.hpp"
#include "graph/capacity.hpp"

namespace trine::detail {

namespace {

// A smaller block is soon reused from the allocator's cache, and would not repay another kernel.
constexpr std::int64_t smallest_donation = std::int64_t{1} << 20U;

bool could_be_spare(const Visit& visit) {
  const Node& node = *visit.node;
  return node.is_orphan && node.bytes() >= smallest_donation && !visit.has_outside_edges() &&
         visit.base == 0 && node.pins == 0 && !node.is_foreign && !node.storage->borrowed() &&
         node.storage.use_count() == 1 && is_shareable(node);
}

// A kernel that throws half way would leave the donor's readers pending, with their input lost.
bool may_fault(const Step& step) {
  return step.kind == StepKind::gather || step.function != 0 ||
         (step.op == Op::pow && is_integer(step.dtype));
}

// For each node, the task after which no pending node reads it; unset if one always will.
std::vector<std::uint32_t> last_readers(Survey& survey) {
  std::vector<std::uint32_t> last(survey.entries().size(), 0);
  const std::span<Node* const> nodes = survey.pending();
  for (std::size_t position = nodes.size(); position-- > 0;) {
    const Entry& entry = survey[*nodes[position]];
    std::uint32_t pending_until = entry.outlives_evaluation() ? unset : last[entry.node->mark];
    if (entry.is_output() && entry.destination == nullptr) pending_until = entry.job;
    for (const Edge& edge : entry.node->recipe.inputs()) {
      if (edge.node != nullptr)
        last[edge.node->mark] = std::max(last[edge.node->mark], pending_until);
    }
  }
  return last;
}

// The positions of the element steps of one kind that are alone in their blocks.
std::vector<std::size_t> lone_steps(const Task& task, StepKind kind) {
  std::vector<std::size_t> found;
  for (std::size_t position = 0; position < task.plan.steps.size(); ++position) {
    const Step& step = task.plan.steps[position];
    if (step.kind == kind && step.level == Level::element &&
        std::ranges::count(task.block_of_array, task.block_of_array[step.slot]) == 1) {
      found.push_back(position);
    }
  }
  return found;
}

}  // namespace

void mark_spare_blocks(const Graph& graph, Walk& walk) {
  if (current_recorder != nullptr || std::ranges::none_of(walk.visits(), could_be_spare)) return;
  // Another thread could age out a reader of its own while the block is being overwritten.
  const auto is_own = [&](const Visit& visit) {
    return !visit.node->is_pending() || visit.node->list == &graph.list();
  };
  if (!std::ranges::all_of(walk.visits(), is_own)) return;
  for (Visit& visit : walk.visits()) visit.is_spare = could_be_spare(visit);
}

void choose_donors(Schedule& schedule, Survey& survey) {
  const std::span<const Entry> entries = survey.entries();
  if (std::ranges::none_of(entries, &Entry::is_spare)) return;
  std::vector<std::uint32_t> last = last_readers(survey);
  for (std::uint32_t index = 0; index < schedule.size(); ++index) {
    Task& task = schedule[index];
    if (std::ranges::any_of(task.plan.steps, may_fault)) continue;
    const std::vector<std::uint8_t> stages = task.plan.stages();
    const std::uint8_t last_sweep = task.plan.is_row_plan() ? std::ranges::max(stages) : 0;
    const std::vector<std::size_t> loads = lone_steps(task, StepKind::load);
    for (const std::size_t position : lone_steps(task, StepKind::store)) {
      const std::uint16_t slot = task.plan.steps[position].slot;
      Task::Block& output = task.blocks[task.block_of_array[slot]];
      const Node& result = *entries[output.visit].node;
      if (entries[output.visit].destination != nullptr || stages[position] < last_sweep) continue;
      for (const std::size_t load : loads) {
        const std::uint16_t source = task.plan.steps[load].slot;
        const std::uint32_t visit = task.blocks[task.block_of_array[source]].visit;
        const Node& input = *entries[visit].node;
        if (entries[visit].is_spare && last[visit] == index && input.size == result.size &&
            input.storage->bytes() == static_cast<std::size_t>(result.bytes()) &&
            task.launch.arrays[source].offset == 0 &&
            task.launch.arrays[source].strides == task.launch.arrays[slot].strides) {
          output.donor = task.block_of_array[source];
          last[visit] = unset;
          break;
        }
      }
    }
  }
}

}  // namespace trine::detail
