// Writing a formed job down as a plan and a launch.
#include <algorithm>
#include <bit>
#include <tuple>
#include <utility>

#include "graph/scheduler.hpp"

namespace trine::detail {

namespace {

// A launch lists the row axes first.
void append_rows_first(Shape& to, const Shape& from, AxisSet reduced) {
  for (std::size_t axis = 0; axis < from.size(); ++axis) {
    if (!has_axis(reduced, axis)) to.push_back(from[axis]);
  }
  for (; reduced != 0; reduced &= reduced - 1) {
    to.push_back(from[static_cast<std::size_t>(std::countr_zero(reduced))]);
  }
}

void reset(Task& task, Backend* backend) {
  task.backend = backend;
  task.plan.steps.clear();
  task.arrays.clear();
  task.launch.arrays.clear();
  task.launch.constants.clear();
  task.launch.extents.clear();
}

std::uint16_t add_step(Plan& plan, const Step& step) {
  plan.steps.push_back(step);
  return static_cast<std::uint16_t>(plan.steps.size() - 1);
}

std::uint16_t add_constant(Task& task, Level level, DType dtype, const Constant& value) {
  const auto slot = static_cast<std::uint16_t>(task.launch.constants.size());
  task.launch.constants.push_back(value);
  return add_step(task.plan,
                  {.kind = StepKind::constant, .level = level, .dtype = dtype, .slot = slot});
}

}  // namespace

std::uint16_t Scheduler::add_array(const Job& job, Task& task, Task::Array array,
                                   std::uint32_t access, std::int64_t offset) {
  ArrayArgument& argument = task.launch.arrays.emplace_back();
  argument.offset = offset;
  append_rows_first(argument.strides, accesses_[access], job.reduced);
  task.arrays.push_back(std::move(array));
  return static_cast<std::uint16_t>(task.arrays.size() - 1);
}

// Constants and loads are written just before their first use, which keeps few values live.
std::uint16_t Scheduler::emit_operand(const Job& job, Task& task, const Edge& edge,
                                      std::uint32_t id, Level level) {
  if (edge.is_constant()) return add_constant(task, level, edge.dtype, edge.constant);
  Instance& instance = instances_[id];
  if (instance.step == unset) {
    const std::uint16_t slot =
        add_array(job, task, {instance.node}, instance.access, instance.offset);
    instance.step = add_step(
        task.plan, {.kind = instance.kind, .level = level, .dtype = edge.dtype, .slot = slot});
  }
  return static_cast<std::uint16_t>(instance.step);
}

void Scheduler::emit_instance(const Job& job, Task& task, Instance& instance) {
  const Recipe& recipe = instance.node->recipe;
  Step step{.kind = recipe.kind,
            .level = instance.level,
            .dtype = recipe.dtype,
            .op = recipe.op,
            .reduction = recipe.reduction};
  const Level operand_level = recipe.kind == StepKind::reduce ? Level::element : instance.level;
  for (std::size_t slot = 0; slot < recipe.input_count; ++slot) {
    const Edge& edge = recipe.edges[slot];
    if (recipe.kind == StepKind::gather && slot == 0) {
      step.slot = add_array(job, task, {edge.node}, instance.gather_access, edge.offset);
      task.launch.arrays.back().gather_extent = recipe.gather_extent;
      task.launch.arrays.back().gather_stride = recipe.gather_stride;
    } else if (edge.kind == Edge::Kind::words) {
      for (const std::uint32_t word : std::bit_cast<std::array<std::uint32_t, 4>>(edge.constant)) {
        step.operands[step.operand_count++] =
            add_constant(task, operand_level, uint32, make_constant("", word, uint32));
      }
    } else {
      step.operands[step.operand_count++] =
          emit_operand(job, task, edge, instance.operands[slot], operand_level);
    }
  }
  const std::uint16_t result = add_step(task.plan, step);
  instance.step = result;

  const Entry& entry = survey_[*instance.node];
  const bool is_transient =
      entry.cut == Cut::reduction && !entry.is_loaded && !entry.outlives_evaluation();
  if (instance.output_access == unset || is_transient) return;
  const std::int64_t offset = instance.node == destination_.node ? destination_.view->offset : 0;
  add_step(task.plan, {.kind = StepKind::store,
                       .level = instance.level,
                       .dtype = recipe.dtype,
                       .operand_count = 1,
                       .slot = add_array(job, task, {instance.node, entry.cut},
                                         instance.output_access, offset),
                       .operands = {result}});
}

void Scheduler::emit(Job& job, Task& task) {
  reset(task, job.backend);
  Launch& launch = task.launch;
  append_rows_first(launch.extents, job.space, job.reduced);
  launch.row_axes = job.space.size() - static_cast<std::size_t>(std::popcount(job.reduced));

  // Element steps, reductions, then row steps; each in the order in which the user wrote them.
  std::ranges::sort(job.computed, {}, [&](std::uint32_t id) {
    const Instance& instance = instances_[id];
    return std::tuple(instance.level, instance.kind != StepKind::reduce, instance.node->sequence,
                      id);
  });
  for (const std::uint32_t id : job.computed) emit_instance(job, task, instances_[id]);
  launch.simplify();
}

bool Scheduler::stands_alone(const Node& node) {
  constexpr std::size_t axes_that_surely_fit = 8;
  const Recipe& recipe = node.recipe;
  return !node.is_running && recipe.kind == StepKind::map &&
         recipe.space.size() <= axes_that_surely_fit &&
         std::ranges::all_of(recipe.inputs(), [](const Edge& edge) {
           return edge.kind == Edge::Kind::constant ||
                  (edge.node != nullptr && !edge.node->is_pending());
         });
}

std::span<Task> Scheduler::schedule_alone(Node& node, Destination destination) {
  if (tasks_.empty()) tasks_.resize(1);
  Task& task = tasks_[0];
  reset(task, node.backend);
  Launch& launch = task.launch;
  const Recipe& recipe = node.recipe;
  const Strides numbering = contiguous_strides(recipe.space);
  const auto add_access = [&](Step step, Task::Array array, const Strides& strides,
                              std::int64_t offset) {
    step.slot = static_cast<std::uint16_t>(task.arrays.size());
    task.arrays.push_back(std::move(array));
    launch.arrays.push_back({.offset = offset, .strides = strides});
    return add_step(task.plan, step);
  };
  Step map{.dtype = recipe.dtype, .op = recipe.op};
  for (const Edge& edge : recipe.inputs()) {
    map.operands[map.operand_count++] =
        edge.node == nullptr
            ? add_constant(task, Level::element, edge.dtype, edge.constant)
            : add_access({.kind = StepKind::load, .dtype = edge.dtype}, {edge.node},
                         edge.is_contiguous ? numbering : edge.strides, edge.offset);
  }
  const BufferView* view = &node == destination.node ? destination.view : nullptr;
  add_access({.kind = StepKind::store,
              .dtype = recipe.dtype,
              .operand_count = 1,
              .operands = {add_step(task.plan, map)}},
             {&node, Cut::requested}, view != nullptr ? view->strides : numbering,
             view != nullptr ? view->offset : 0);
  launch.extents = recipe.space;
  launch.row_axes = recipe.space.size();
  launch.simplify();
  return {&task, 1};
}

}  // namespace trine::detail
