// The CPU as a platform.
#pragma once

#include "backend/registry.hpp"

namespace trine::detail::cpu {

Platform platform();

}  // namespace trine::detail::cpu
