// Running plans on a GPU.
#pragma once

#include <memory>

#include "backend/backend.hpp"

namespace trine::detail::gpu {

class GpuBackend;

/// A kernel that compiles the plan once for each Form that its launches take.
std::unique_ptr<Kernel> make_plan_kernel(GpuBackend& backend, const Plan& plan);

}  // namespace trine::detail::gpu
