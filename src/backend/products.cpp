#include "backend/products.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

#include "backend/copy.hpp"
#include "backend/zeros.hpp"

namespace trine::detail {

namespace {

// Adds steps to a plan, at the level of its last one. Functions return the new step's position.
class PlanExtender {
 public:
  using Position = std::uint16_t;

  PlanExtender(Plan& plan, Launch& launch)
      : plan_(plan),
        launch_(launch),
        level_(plan.steps.empty() ? Level::element : plan.steps.back().level) {}

  Position map(Op op, DType dtype, std::initializer_list<Position> operands) {
    return add({.dtype = dtype, .op = op}, operands);
  }
  Position load(const BufferView& view, DType dtype) {
    return converted(add({.kind = StepKind::load, .dtype = view.dtype, .slot = bind(view)}), dtype);
  }
  void store(Position value, const BufferView& view) {
    add({.kind = StepKind::store, .dtype = view.dtype, .slot = bind(view)},
        {converted(value, view.dtype)});
  }

 private:
  Position add(Step step, std::initializer_list<Position> operands = {}) {
    step.level = level_;
    step.operand_count = static_cast<std::uint8_t>(operands.size());
    std::ranges::copy(operands, step.operands.begin());
    plan_.steps.push_back(step);
    return static_cast<Position>(plan_.steps.size() - 1);
  }
  Position converted(Position value, DType dtype) {
    return plan_.steps[value].dtype == dtype ? value : map(Op::cast, dtype, {value});
  }
  std::uint16_t bind(const BufferView& view) {
    launch_.arrays.push_back({view.storage.get(), view.offset, view.strides});
    launch_.arrays.back().strides.resize(launch_.extents.size());
    return static_cast<std::uint16_t>(launch_.arrays.size() - 1);
  }

  Plan& plan_;
  Launch& launch_;
  Level level_;
};

void swap_last_two(Shape& list) { std::swap(list[list.size() - 2], list.back()); }

}  // namespace

void append_epilogue(const Linear& job, Plan& plan, Launch& launch) {
  const DType wide = wide_dtype(job.out.dtype);
  PlanExtender steps(plan, launch);
  auto value = static_cast<PlanExtender::Position>(plan.steps.size() - 1);
  const auto combine = [&](Op op, const BufferView& view) {
    if (view.storage) value = steps.map(op, wide, {value, steps.load(view, wide)});
  };
  combine(Op::multiply, job.scale);
  combine(Op::add, job.bias);
  if (job.activation) value = steps.map(*job.activation, wide, {value});
  combine(Op::add, job.residual);
  steps.store(value, job.out);
}

void run_epilogue(Backend& backend, const Linear& job, const BufferView& sums) {
  Plan plan;
  Launch launch{job.out.shape, job.out.shape.size(), {}, {}};
  PlanExtender(plan, launch).load(sums, wide_dtype(sums.dtype));
  append_epilogue(job, plan, launch);
  launch.simplify();
  backend.run(plan, launch);
}

BufferView copy_matrices(Backend& backend, BufferView stack, const MatrixForm& form) {
  const std::size_t row_axis = stack.shape.size() - 2;
  Shape padded = stack.shape;
  padded[row_axis] = round_up(padded[row_axis], form.row_multiple);
  padded.back() = round_up(padded.back(), form.column_multiple);
  Shape distinct = padded;
  for (std::size_t axis = 0; axis < row_axis; ++axis) {
    if (stack.strides[axis] == 0) distinct[axis] = stack.shape[axis] = 1;
  }
  if (form.is_column_major) {
    for (Shape* list : {&distinct, &stack.shape, &stack.strides}) swap_last_two(*list);
  }
  BufferView copy = backend.allocate(form.dtype, distinct);
  if (distinct != stack.shape) write_zeros(backend, copy);
  copy.shape = stack.shape;
  copy_view(backend, stack, copy);
  for (std::size_t axis = 0; axis < row_axis; ++axis) {
    if (stack.strides[axis] == 0) copy.strides[axis] = 0;
  }
  if (form.is_column_major) swap_last_two(copy.strides);
  copy.shape = padded;
  return copy;
}

}  // namespace trine::detail
