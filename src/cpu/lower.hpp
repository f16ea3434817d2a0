// From a plan to tile code.
#pragma once

#include "backend/plan.hpp"
#include "cpu/code.hpp"
#include "scalar/element.hpp"

namespace trine::detail::cpu {

/// The code of a plan's steps at one level.
///
/// The parts of an accumulator are its real part, then any imaginary part, then any position. The
/// element code's results are those parts for each reduce step in turn, and so are the row code's
/// inputs.
Code lower(const Plan& plan, Level level);

/// The type of a reduce step's positions, or none.
scalar::Type position_type(const Plan& plan, const Step& reduce);

/// Code whose inputs are the parts of two accumulators, and whose results are their combination's.
Code lower_combine(Reduction reduction, DType dtype, scalar::Type position);

}  // namespace trine::detail::cpu
