// Writing a plan in the kernel language.
#pragma once

#include <vector>

#include "gpu/lowering/arguments.hpp"

namespace trine::detail::gpu {

/// Whether a kernel of that form runs the step, which is not a reduce step.
inline bool runs(const Form& form, const Step& step) {
  return step.level == Level::element || !form.is_partial;
}

/// Records the plan's kernel for one form, and returns where its arguments come from. Its buffers
/// are those of the steps that it runs, by slot. A partial kernel then has an array (parts, rows)
/// for each of Summary::accumulators.
std::vector<ArgumentSource> emit_plan(KernelBuilder& builder, const Plan& plan,
                                      const Summary& summary, const Form& form);

}  // namespace trine::detail::gpu
