// Gathering from an array that is too large to bind at once.
#pragma once

#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

class GpuBackend;

/// Whether the step is a gather that tile_extents cannot make narrow enough.
bool is_wide_gather(const Summary& summary, const Launch& launch, const Step& step,
                    std::size_t window_bytes);

/// Runs a plan whose first wide gather is at `position`. It stores the indices, gathers from one
/// window of the array after another, and then runs the plan with a load in the gather's place.
void run_with_wide_gather(GpuBackend& backend, const Plan& plan, const Launch& launch,
                          std::size_t position);

}  // namespace trine::detail::gpu
