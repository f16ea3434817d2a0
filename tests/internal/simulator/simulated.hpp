// Devices whose kernels run on interpreter.hpp. They get the kernels that are meant for hardware.
#pragma once

#include <vector>

#include "trine/device.hpp"

namespace trine::test {

/// One with an H100's limits, subgroups and pointers, and one with WebGPU's baseline and bindings
/// of 1 MiB. A kernel that breaks a rule throws std::logic_error, with its name, from the call that
/// launches it.
std::vector<Device> simulated_devices();

}  // namespace trine::test
