// NVIDIA GPUs as devices.
#pragma once

#include "backend/registry.hpp"

namespace trine::detail::cuda {

Platform platform();

}  // namespace trine::detail::cuda
