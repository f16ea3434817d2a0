// Gathering from an array that is too large to bind at once.
#pragma once

#include "backend/plan.hpp"

namespace trine::detail::gpu {

class GpuBackend;

/// Whether the gather's index alone moves it too far for tile_extents.
bool is_wide_gather(const Step& step, const ArrayArgument& array, std::size_t window_bytes);

/// Runs a plan whose first wide gather is at `position`. It stores the indices, gathers from one
/// window of the array after another, and then runs the plan with a load in the gather's place.
void run_with_wide_gather(GpuBackend& backend, const Plan& plan, const Launch& launch,
                          std::size_t position);

}  // namespace trine::detail::gpu
