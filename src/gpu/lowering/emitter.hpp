// Writing a plan in the kernel language.
#pragma once

#include "gpu/lowering/arguments.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

/// Records the plan's kernel for one form, and returns where its arguments come from. It has a
/// buffer for each array that it runs and that is the first of its block, by slot. A partial kernel
/// then has an array (parts, rows) for each of Summary::accumulators.
ArgumentSources emit_plan(KernelBuilder& builder, const Summary& summary, const Form& form);

}  // namespace trine::detail::gpu
