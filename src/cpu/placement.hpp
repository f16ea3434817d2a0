// Which segment of the code each step of a plan belongs in.
#pragma once

#include <cstddef>
#include <vector>

#include "backend/plan.hpp"
#include "cpu/roles.hpp"

namespace trine::detail::cpu {

struct Placement {
  std::size_t segments = 0;
  std::vector<std::size_t>
      segment;  ///< For each step. A reduce step's is where its total is known.
};

/// Row steps run as early as they can, and element steps in the first sweep that needs them, so
/// none runs twice. Stores run in the last segment of their level.
Placement place_steps(const Plan& plan, const Roles& roles);

}  // namespace trine::detail::cpu
