// Kinds of device that are added while the program runs.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "trine/device.hpp"

namespace trine::detail {

class Backend;

/// The functions are as a Platform's. Throws ValueError if the kind is taken, or there is no room.
void register_platform(std::string kind, std::function<int()> count,
                       std::function<std::unique_ptr<Backend>(Device)> open);

/// Whether the device's kind came from register_platform.
bool is_registered(Device device);

/// Device 0 of each kind, whether or not the machine has it.
std::vector<Device> first_device_of_each_kind();

}  // namespace trine::detail
