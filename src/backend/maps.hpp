// What a map step means.
#pragma once

#include <span>
#include <string>

#include "backend/plan.hpp"
#include "scalar/element.hpp"

namespace trine::detail {

/// Records the step's op or function in the operands' builder.
scalar::Element apply_map(const Step& step, std::span<const scalar::Element> operands);

/// For explain.
std::string map_name(const Step& step);

}  // namespace trine::detail
