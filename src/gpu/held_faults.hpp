// Faults that have left a device's status word, and that no read has thrown yet.
#pragma once

#include <cstdint>
#include <memory>

#include "gpu/driver.hpp"

namespace trine::detail::gpu {

/// Keeps a status that was taken from the driver, for its next read.
void hold_faults(const Driver& driver, std::uint32_t status);
/// Returns what is held, and clears it.
std::uint32_t take_held_faults(const Driver& driver);

/// The fence, with the held faults in its status. If that is not 0, its first wait waits for the
/// whole queue, and holds whatever later work may have added.
std::unique_ptr<Fence> with_held_faults(Driver& driver, std::unique_ptr<Fence> fence);

}  // namespace trine::detail::gpu
