// Choosing the form and the geometry of a launch.
#pragma once

#include "gpu/kernel_program.hpp"
#include "gpu/lowering/form.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

/// The way to run a launch of at most 2^30 points, but for what find_sharing adds. It keeps the
/// rows' numbering of a reduction, and depends on the shape and the layouts alone,
/// and for a row plan on the largest group.
Traversal choose_traversal(const Summary& summary, const Machine& machine, Launch launch);

}  // namespace trine::detail::gpu
