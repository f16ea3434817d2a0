// Runs a GPU kernel on the host, a thread at a time, and holds it to the kernel language's rules.
#pragma once

#include <cstdint>

#include "gpu/driver.hpp"
#include "gpu/kernel_program.hpp"

namespace trine::test {

/// Returns the bits that the launch sets in the status word. Its blocks are host memory.
///
/// Throws std::logic_error if two threads' accesses to shared memory, or stores to a buffer,
/// conflict with no barrier in between, an access leaves its array, or threads part ways at a
/// barrier or a shuffle. What it finds does not depend on the order in which it takes the threads.
std::uint32_t interpret(const detail::gpu::KernelProgram& kernel,
                        const detail::gpu::Dispatch& launch, std::uint32_t subgroup_size);

}  // namespace trine::test
