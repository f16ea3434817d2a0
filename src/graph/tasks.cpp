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
            .reduction = recipe.reduction,
            .slot = recipe.result,
            .function = recipe.function};
  const Level operand_level = recipe.kind == StepKind::reduce ? Level::element : instance.level;
  for (std::size_t slot = 0; slot < recipe.input_count; ++slot) {
    const Edge& edge = recipe.inputs()[slot];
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

// Everything is filled in where it lies: copying a struct that was just written field by field
// stalls the processor, and that was a sixth of the time of an op on 16 elements.
std::span<Task> Scheduler::schedule_alone(Node& node, Destination destination) {
  if (tasks_.empty()) tasks_.resize(1);
  Task& task = tasks_[0];
  reset(task, node.backend);
  Launch& launch = task.launch;
  const Recipe& recipe = node.recipe;
  const BufferView* view = &node == destination.node ? destination.view : nullptr;
  const bool is_output_packed = view == nullptr || view->strides.empty();
  const bool is_flat = is_output_packed && node.size > 1 &&
                       std::ranges::all_of(recipe.inputs(), [](const Edge& edge) {
                         return edge.node == nullptr || edge.is_contiguous;
                       });
  // `strides` is null for a packed array.
  const auto add_access = [&](Step& step, Node* array, const Strides* strides,
                              std::int64_t offset) {
    step.slot = static_cast<std::uint16_t>(task.arrays.size());
    task.arrays.emplace_back().node = array;
    ArrayArgument& argument = launch.arrays.emplace_back();
    argument.offset = offset;
    if (is_flat) {
      argument.strides.push_back(1);
    } else {
      argument.strides = strides != nullptr ? *strides : contiguous_strides(recipe.space);
    }
  };
  std::vector<Step>& steps = task.plan.steps;
  const std::uint16_t count = recipe.input_count;
  steps.resize(count + 2U);
  Step& map = steps[count];
  map.dtype = recipe.dtype;
  map.op = recipe.op;
  map.slot = recipe.result;
  map.function = recipe.function;
  map.operand_count = recipe.input_count;
  for (std::uint16_t slot = 0; slot < count; ++slot) {
    const Edge& edge = recipe.inputs()[slot];
    Step& step = steps[slot];
    map.operands[slot] = slot;
    step.dtype = edge.dtype;
    step.kind = edge.node != nullptr ? StepKind::load : StepKind::constant;
    if (edge.node != nullptr) {
      add_access(step, edge.node, edge.is_contiguous ? nullptr : &edge.strides, edge.offset);
    } else {
      step.slot = static_cast<std::uint16_t>(launch.constants.size());
      launch.constants.push_back(edge.constant);
    }
  }
  Step& store = steps.back();
  store.kind = StepKind::store;
  store.dtype = recipe.dtype;
  store.operand_count = 1;
  store.operands[0] = count;
  add_access(store, &node, is_output_packed ? nullptr : &view->strides,
             view != nullptr ? view->offset : 0);
  task.arrays.back().cut = Cut::requested;

  if (is_flat) {
    launch.extents.push_back(node.size);
    launch.row_axes = 1;
  } else {
    launch.extents = recipe.space;
    launch.row_axes = recipe.space.size();
    launch.simplify();
  }
  return {&task, 1};
}

}  // namespace trine::detail
