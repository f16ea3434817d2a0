#include "graph/tasks.hpp"

#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

namespace trine::detail {

namespace {

// A launch lists the row axes first.
Shape rows_first(const Shape& list, AxisSet reduced) {
  Shape ordered;
  for (const bool wanted : {false, true}) {
    for (std::size_t axis = 0; axis < list.size(); ++axis) {
      if (has_axis(reduced, axis) == wanted) ordered.push_back(list[axis]);
    }
  }
  return ordered;
}

Op combining_op(Reduction reduction) {
  switch (reduction) {
    case Reduction::sum: return Op::add;
    case Reduction::prod: return Op::multiply;
    default: return reduction == Reduction::max ? Op::maximum : Op::minimum;
  }
}

class TaskWriter {
 public:
  TaskWriter(Forming& forming, const Job& job) : forming_(forming), job_(job) {}

  Task write() && {
    task_.backend = job_.backend;
    task_.launch.extents = rows_first(job_.space, job_.reduced);
    task_.launch.row_axes =
        job_.space.size() - static_cast<std::size_t>(std::popcount(job_.reduced));
    // Loads, and the terms of unrolled reductions, are written just before their first use, which
    // keeps few values live. The rest go sweep by sweep, in the order in which the user wrote them.
    std::vector<std::uint32_t> order;
    for (const std::uint32_t id : job_.instances) {
      const Instance& instance = forming_.instances[id];
      if (instance.role == Instance::Role::computed && !instance.is_term) order.push_back(id);
    }
    std::ranges::sort(order, {}, [&](std::uint32_t id) {
      const Instance& instance = forming_.instances[id];
      return std::tuple(phase_of(instance), instance.node->sequence, id);
    });
    for (const std::uint32_t id : order) step_of(id);
    task_.launch.simplify();
    return std::move(task_);
  }

 private:
  // Each sweep has its element steps, then its reductions, then row steps.
  int phase_of(const Instance& instance) const {
    if (instance.level == Level::element) return 3 * instance.stage;
    const int sweep = std::max(instance.stage - 1, 0);
    return 3 * sweep + (forming_.survey[*instance.node].sweeps() ? 1 : 2);
  }

  std::uint16_t add_step(const Step& step) {
    task_.plan.steps.push_back(step);
    return static_cast<std::uint16_t>(task_.plan.steps.size() - 1);
  }

  std::uint16_t add_constant(Level level, DType dtype, const Constant& value = {}) {
    const auto slot = static_cast<std::uint16_t>(task_.launch.constants.size());
    task_.launch.constants.push_back(value);
    return add_step({.kind = StepKind::constant, .level = level, .dtype = dtype, .slot = slot});
  }

  std::uint16_t add_constant(const Instance& user, std::size_t edge, std::uint8_t word) {
    const auto slot = static_cast<std::uint16_t>(task_.launch.constants.size());
    task_.sources.push_back({user.node->mark, slot, static_cast<std::uint8_t>(edge), word});
    return add_constant(user.level, user.node->recipe.inputs()[edge].dtype);
  }

  std::uint16_t add_array(const Instance& instance, std::uint32_t access, Cut cut = Cut::none) {
    ArrayArgument& array = task_.launch.arrays.emplace_back();
    array.offset = instance.offset;
    array.strides = rows_first(forming_.accesses[access], job_.reduced);
    std::uint32_t block = unset;
    if (instance.node != nullptr) {
      const Entry& entry = forming_.survey[*instance.node];
      if (entry.destination == nullptr) array.offset -= entry.base;
      std::vector<Task::Block>& blocks = task_.blocks;
      block = static_cast<std::uint32_t>(
          std::ranges::find(blocks, instance.node->mark, &Task::Block::visit) - blocks.begin());
      if (block == blocks.size()) blocks.push_back({instance.node->mark, cut});
    }
    task_.block_of_array.push_back(block);
    return static_cast<std::uint16_t>(task_.block_of_array.size() - 1);
  }

  // Writes the instance if that has not been done. The recursion is no deeper than a kernel is
  // long.
  std::uint16_t step_of(std::uint32_t id, DType dtype = float32) {
    Instance& instance = forming_.instances[id];
    if (instance.step != unset) return static_cast<std::uint16_t>(instance.step);
    if (instance.role == Instance::Role::computed) {
      const bool is_unrolled = forming_.survey[*instance.node].unrolled != 0;
      instance.step = is_unrolled ? add_terms(instance) : add_operation(instance);
      add_store(instance);
    } else {
      instance.step = add_step({.kind = instance.node != nullptr ? StepKind::load : StepKind::iota,
                                .level = instance.level,
                                .dtype = dtype,
                                .slot = add_array(instance, instance.access)});
    }
    return static_cast<std::uint16_t>(instance.step);
  }

  std::uint16_t add_operation(const Instance& instance) {
    const Recipe& recipe = instance.node->recipe;
    Step step{.kind = recipe.kind,
              .level = instance.level,
              .dtype = recipe.dtype,
              .op = recipe.op,
              .reduction = recipe.reduction,
              .slot = recipe.result,
              .function = recipe.function};
    const std::span<const std::uint32_t> operands = forming_.operands_of(instance);
    for (std::size_t input = 0; input < operands.size(); ++input) {
      const Edge& edge = recipe.inputs()[input];
      if (edge.kind == Edge::Kind::words) {
        for (std::uint8_t word = 0; word < Task::Source::whole; ++word) {
          step.operands[step.operand_count++] = add_constant(instance, input, word);
        }
      } else if (edge.kind == Edge::Kind::constant) {
        step.operands[step.operand_count++] = add_constant(instance, input, Task::Source::whole);
      } else if (const Instance& operand = forming_.instances[operands[input]];
                 operand.role == Instance::Role::table) {
        step.slot = add_array(operand, operand.access);
        task_.launch.arrays.back().gather_extent = recipe.gather_extent;
        task_.launch.arrays.back().gather_stride = recipe.gather_stride;
      } else {
        step.operands[step.operand_count++] = step_of(operands[input], edge.dtype);
      }
    }
    // A reduction takes element steps, so a row's value that it reads is first repeated by a copy.
    const Step first = task_.plan.steps[step.operands[0]];
    if (step.kind == StepKind::reduce && first.level == Level::row) {
      step.operands[0] =
          add_step({.dtype = first.dtype, .operand_count = 1, .operands = {step.operands[0]}});
    }
    return add_step(step);
  }

  // A sum starts from zero, as a sweep does, so that negative zeros add up to the same zero.
  std::uint16_t add_terms(const Instance& instance) {
    const Recipe& recipe = instance.node->recipe;
    const std::span<const std::uint32_t> terms = forming_.operands_of(instance);
    std::uint16_t total = step_of(terms[0], recipe.dtype);
    const auto combine = [&](std::uint16_t term) {
      total = add_step({.level = instance.level,
                        .dtype = recipe.dtype,
                        .op = combining_op(recipe.reduction),
                        .operand_count = 2,
                        .operands = {total, term}});
    };
    for (const std::uint32_t term : terms.subspan(1)) combine(step_of(term, recipe.dtype));
    if (recipe.reduction == Reduction::sum && kind_of(recipe.dtype) >= Kind::floating) {
      combine(add_constant(instance.level, recipe.dtype));
    } else if (terms.size() == 1) {
      // The one term may be a row's value, which cannot be stored for each element as it is.
      total = add_step({.level = instance.level,
                        .dtype = recipe.dtype,
                        .operand_count = 1,
                        .operands = {total}});
    }
    return total;
  }

  void add_store(const Instance& instance) {
    const Entry& entry = forming_.survey[*instance.node];
    if (instance.output_access == unset || !entry.is_output()) return;
    add_step({.kind = StepKind::store,
              .level = instance.level,
              .dtype = instance.node->recipe.dtype,
              .operand_count = 1,
              .slot = add_array(instance, instance.output_access, entry.cut),
              .operands = {static_cast<std::uint16_t>(instance.step)}});
  }

  Forming& forming_;
  const Job& job_;
  Task task_;
};

}  // namespace

Task write_task(Forming& forming, const Job& job) { return TaskWriter(forming, job).write(); }

std::size_t buffers_of(const Task& task, Survey& survey) {
  std::size_t buffers = 0;
  for (std::uint32_t block = 0; block < task.blocks.size(); ++block) {
    const bool counts_once = is_shareable(*survey.entries()[task.blocks[block].visit].node);
    buffers +=
        counts_once ? 1 : static_cast<std::size_t>(std::ranges::count(task.block_of_array, block));
  }
  return buffers;
}

}  // namespace trine::detail
