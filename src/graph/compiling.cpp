#include "graph/compiling.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <bitset>
#include <mutex>
#include <system_error>
#include <thread>
#include <vector>

#include "backend/settings.hpp"
#include "backend/warning.hpp"
#include "core/brief_mutex.hpp"
#include "core/lasting.hpp"
#include "scalar/formula.hpp"

namespace trine::detail {

namespace {

// The ops of a schedule, whatever their number and order. It tells a loop from a varied program.
// Formulas share the further bits by their addresses.
constexpr std::size_t formula_bits = 251;
using OpSet = std::bitset<op_table.size() + formula_bits>;

OpSet ops_of(const Schedule& schedule) {
  OpSet ops;
  for (const Task& task : schedule) {
    for (const Step& step : task.plan.steps) {
      const bool is_formula = scalar::formula_of(step.function) != nullptr;
      ops.set(is_formula ? op_table.size() + step.function % formula_bits
                         : static_cast<std::size_t>(step.op));
    }
  }
  return ops;
}

}  // namespace

Rehearsal::Rehearsal(const Task& task, const Walk& walk) : launch(task.launch) {
  for (const Task::Block& block : task.blocks) {
    const Visit& visit = walk.visits()[block.visit];
    blocks.emplace_back(nullptr, visit.destination != nullptr
                                     ? visit.destination->storage->bytes()
                                     : static_cast<std::size_t>(visit.node->bytes()));
  }
  for (std::size_t slot = 0; slot < launch.arrays.size(); ++slot) {
    const std::uint32_t index = task.block_of_array[slot];
    if (index == unset) continue;
    const Task::Block& block = task.blocks[index];
    const Visit& visit = walk.visits()[block.visit];
    const auto is_sent = [&](const Task::Block& other) {
      return walk.visits()[other.visit].destination != nullptr;
    };
    std::size_t place = block.donor != unset ? block.donor : index;
    // Destinations are parts of one block.
    if (is_sent(block))
      place = static_cast<std::size_t>(std::ranges::find_if(task.blocks, is_sent) -
                                       task.blocks.begin());
    launch.arrays[slot].storage = &blocks[place];
    launch.arrays[slot].offset += visit.base;
  }
}

void prepare_kernels(Schedule& schedule, const std::deque<Rehearsal>& rehearsals) {
  for (Task& task : schedule) task.kernel = task.backend->kernel(task.plan);
  std::vector<std::size_t> due;
  for (std::size_t index = 0; index < rehearsals.size(); ++index) {
    // A loop has one kernel many times over.
    const auto is_same = [&](std::size_t other) {
      return schedule[other].kernel == schedule[index].kernel;
    };
    if (std::ranges::none_of(due, is_same) &&
        !schedule[index].kernel->is_compiled(rehearsals[index].launch)) {
      due.push_back(index);
    }
  }
  if (due.size() < 2) return;
  std::atomic<std::size_t> next{0};
  const auto work = [&] {
    for (std::size_t taken = next++; taken < due.size(); taken = next++) {
      try {
        schedule[due[taken]].kernel->compile(rehearsals[due[taken]].launch);
      } catch (const std::exception&) {
        return;
      }
    }
  };
  const auto threads = std::min(due.size(), static_cast<std::size_t>(settings().thread_count));
  std::vector<std::jthread> helpers;
  helpers.reserve(threads);
  try {
    while (helpers.size() + 1 < threads) helpers.emplace_back(work);
  } catch (const std::system_error&) {
    helpers.clear();  // With no thread to be had, this one does what is left.
  }
  work();
}

void note_compile(const Schedule& schedule) {
  constexpr std::size_t remembered = 64;
  constexpr std::ptrdiff_t too_many = 48;
  static constinit std::array<OpSet, remembered> recent{};
  static constinit std::size_t compiles = 0;
  static constinit bool has_warned = false;

  const OpSet ops = ops_of(schedule);
  const std::lock_guard lock(lasting([] { return BriefMutex(); }));
  recent[compiles++ % remembered] = ops;
  if (has_warned || std::ranges::count(recent, ops) < too_many) return;
  has_warned = true;
  warn(
      "a loop keeps compiling new kernels from the same ops, as what is pending differs from one "
      "evaluation to the next. Call eval on the loop's state at the end of each iteration, and "
      "pass numbers that change to a user-written function as arguments. explain(x) shows what is "
      "pending.");
}

}  // namespace trine::detail
