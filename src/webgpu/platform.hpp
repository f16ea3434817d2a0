// WebGPU adapters as devices.
#pragma once

#include "backend/registry.hpp"

namespace trine::detail::webgpu {

Platform platform();

}  // namespace trine::detail::webgpu
