// What lowering needs to know about a plan, whatever it is launched on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/plan.hpp"
#include "scalar/program.hpp"

namespace trine::detail::gpu {

struct Summary {
  Summary(const Plan& plan, const scalar::Target& target);

  /// For each array of a launch, the step that uses it.
  std::vector<Step> arrays;
  /// The dtype of each reduce step's values, followed by that of its positions if it has any.
  std::vector<DType> accumulators;
  /// Roughly the instructions that the element and reduce steps take, and the other row steps.
  std::size_t element_cost = 0;
  std::size_t row_cost = 0;

  bool reduces() const { return !accumulators.empty(); }
};

/// Whether the step's slot is one of Launch::arrays.
constexpr bool uses_array(const Step& step) {
  return step.kind != StepKind::constant && step.kind != StepKind::map &&
         step.kind != StepKind::reduce;
}

}  // namespace trine::detail::gpu
