#include "gpu/routines/plans.hpp"

#include <algorithm>
#include <initializer_list>
#include <utility>

namespace trine::detail::gpu {

namespace {

// A plan and its launch, written together. Each function returns the position of its step.
class Recipe {
 public:
  Recipe(const Shape& extents, std::size_t row_axes) {
    launch_.extents = extents;
    launch_.row_axes = row_axes;
  }

  std::uint16_t load(const BufferView& view) {
    return add({.kind = StepKind::load, .dtype = view.dtype, .slot = add_array(view)}, {});
  }
  std::uint16_t cast(std::uint16_t value, DType dtype) {
    if (dtype_of(value) == dtype) return value;
    return add({.kind = StepKind::map, .dtype = dtype, .op = Op::cast}, {value});
  }
  std::uint16_t multiply(std::uint16_t a, std::uint16_t b) {
    return add({.kind = StepKind::map, .dtype = dtype_of(a), .op = Op::multiply}, {a, b});
  }
  std::uint16_t sum(std::uint16_t value) {
    level_ = Level::row;
    return add({.kind = StepKind::reduce, .dtype = dtype_of(value)}, {value});
  }

  void store_and_run(Backend& backend, std::uint16_t value, const BufferView& view) {
    const std::uint16_t stored = cast(value, view.dtype);
    add({.kind = StepKind::store, .dtype = view.dtype, .slot = add_array(view)}, {stored});
    launch_.simplify();
    backend.run(plan_, launch_);
  }

 private:
  DType dtype_of(std::uint16_t value) const { return plan_.steps[value].dtype; }

  std::uint16_t add(Step step, std::initializer_list<std::uint16_t> operands) {
    step.level = level_;
    step.operand_count = static_cast<std::uint8_t>(operands.size());
    std::ranges::copy(operands, step.operands.begin());
    plan_.steps.push_back(step);
    return static_cast<std::uint16_t>(plan_.steps.size() - 1);
  }

  std::uint16_t add_array(const BufferView& view) {
    ArrayArgument array{view.storage.get(), view.offset, view.strides};
    array.strides.resize(launch_.extents.size());
    launch_.arrays.push_back(std::move(array));
    return static_cast<std::uint16_t>(launch_.arrays.size() - 1);
  }

  Plan plan_;
  Launch launch_;
  Level level_ = Level::element;
};

}  // namespace

void copy_view(Backend& backend, const BufferView& source, const BufferView& destination) {
  Recipe recipe(source.shape, source.shape.size());
  recipe.store_and_run(backend, recipe.load(source), destination);
}

void sum_products(Backend& backend, const std::vector<BufferView>& factors, const BufferView& out) {
  const DType wide = wide_dtype(factors[0].dtype);
  Recipe recipe(factors[0].shape, out.shape.size());
  std::uint16_t product = recipe.cast(recipe.load(factors[0]), wide);
  for (std::size_t i = 1; i < factors.size(); ++i) {
    product = recipe.multiply(product, recipe.cast(recipe.load(factors[i]), wide));
  }
  recipe.store_and_run(backend, recipe.sum(product), out);
}

}  // namespace trine::detail::gpu
