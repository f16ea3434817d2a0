// WebGPU adapters as GPU drivers.
#pragma once

#include <cstdint>
#include <memory>

#include "gpu/driver.hpp"

namespace trine::detail::webgpu {

enum class Profile : std::uint8_t {
  full,      ///< The adapter's own limits and optional features.
  baseline,  ///< The standard's default limits, and no optional features.
};

/// What TRINE_WEBGPU_PROFILE names. Throws ValueError if that is no profile.
Profile profile_from_environment();

/// The number of adapters; hardware ones come first. Throws DeviceError if there are none.
int adapter_count();

/// Throws DeviceError if the adapter refuses.
std::unique_ptr<gpu::Driver> open_driver(int adapter, Profile profile);

}  // namespace trine::detail::webgpu
