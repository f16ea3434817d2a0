// A user's driver as one of trine's own.
#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "gpu/driver.hpp"
#include "trine/extension/backend.hpp"

namespace trine::detail {

/// Runs a user's code. What that throws becomes a MemoryError or a DeviceError, which names the
/// device and the action.
void call_user(Device device, std::string_view action, const std::function<void()>& call);

/// Adds the lock and the status word. Throws DeviceError if the capabilities are too small.
std::unique_ptr<gpu::Driver> adapt_driver(Device device, std::unique_ptr<extension::Driver> driver,
                                          const extension::Capabilities& capabilities);

}  // namespace trine::detail
