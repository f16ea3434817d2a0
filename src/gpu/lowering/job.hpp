// Deriving one plan and launch from another.
#pragma once

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <vector>

#include "backend/backend.hpp"

namespace trine::detail::gpu {

/// A plan and its launch, put together step by step. Functions return the new step's position.
class Job {
 public:
  using Position = std::uint16_t;

  Job(const Shape& extents, std::size_t row_axes) : launch{extents, row_axes, {}, {}} {}

  Position add(Step step, std::initializer_list<Position> operands = {});
  /// For a step that uses an array.
  Position add(Step step, const ArrayArgument& array,
               std::initializer_list<Position> operands = {});
  /// Adds a step of another plan with its array or constant. `moved` tells where each of that
  /// plan's earlier steps is here. The array keeps its strides on the axes that both spaces have,
  /// counted from the first.
  Position copy(Step step, const Launch& source, const std::vector<Position>& moved);

  /// An element step.
  Position constant(const Scalar& number, DType dtype);
  /// At the level of its first operand.
  Position map(Op op, DType dtype, std::initializer_list<Position> operands);

  void run(Backend& backend);

  Plan plan;
  Launch launch;
};

/// Makes an array for intermediate results, which lives as long as the jobs that use it.
using Allocate = std::function<BufferView(DType, const Shape&)>;

/// A view as an array of a space with its axes, which stands still where the view has one element.
ArrayArgument argument_for(const BufferView& view);

}  // namespace trine::detail::gpu
