// When a kernel of some form runs each step of its plan.
#pragma once

#include "gpu/lowering/form.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

struct Timing {
  /// Needs only the form's axes and ArrayForm::moves.
  Timing(const Summary& summary, const Form& form);

  /// For each step, whether it changes along a sweep. The others run outside the sweeps.
  std::vector<bool> varies;
  /// For each step, the first sweep that runs it or that it precedes.
  std::vector<std::uint8_t> due;
  /// The most 32-bit registers for each point that one sweep leaves to later ones.
  std::size_t held_words = 0;
};

}  // namespace trine::detail::gpu
