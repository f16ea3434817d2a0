// Finding the back end of a device.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "backend/backend.hpp"

namespace trine::detail {

/// A kind of device. Nothing is loaded until one of its devices is asked for.
struct Platform {
  std::string_view kind;
  /// The number of devices. Throws DeviceError, with the reason and the remedy, if there are none.
  /// Called once.
  int (*count)();
  /// Called once for each device that is used. Throws DeviceError on failure.
  std::unique_ptr<Backend> (*open)(Device device);
};

/// The CPU first, then the others from the most preferred. Defined in platforms/, the only folder
/// that sees every device's folder.
std::span<const Platform> platforms();

/// Opens the device if need be. Throws DeviceError if the machine lacks it.
Backend& backend_of(Device device);

/// How many devices of that one's kind the machine has. Opens none.
int count_like(Device device);

/// The back ends that have been opened.
std::vector<Backend*> open_backends();

/// For a forked child: leaves it the CPU, and makes every use of a GPU throw if the parent had
/// opened its driver.
void prepare_devices_for_child() noexcept;

}  // namespace trine::detail
