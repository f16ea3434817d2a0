// Sharing out the rows and their sweeps among threads and groups.
#pragma once

#include "gpu/kernel_program.hpp"
#include "gpu/lowering/form.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

/// Completes the geometry, and says in the form whether rows are held or results are partial. The
/// lanes, the reaches and Geometry::team_is_strided are chosen already.
void choose_teams(const Summary& summary, const Machine& machine, Traversal& traversal);

}  // namespace trine::detail::gpu
