// From a plan to tile code.
#pragma once

#include "backend/plan.hpp"
#include "cpu/code.hpp"
#include "cpu/roles.hpp"
#include "scalar/element.hpp"

namespace trine::detail::cpu {

/// The code of a plan. With no roles it suits every launch.
///
/// The parts of an accumulator are its real part, then any imaginary part, then any position. The
/// results are those parts for each reduce step, sweep by sweep, and so are the inputs, which take
/// the totals.
Code lower(const Plan& plan, const Roles& roles = {});

/// The type of a reduce step's positions, or none.
scalar::Type position_type(const Plan& plan, const Step& reduce);

/// Whether the step is a sum of products of float32 or float64.
bool sums_product(const Plan& plan, const Step& step);

/// Code whose inputs are the parts of two accumulators, and whose results are their combination's.
Code lower_combine(Reduction reduction, DType dtype, scalar::Type position);

}  // namespace trine::detail::cpu
