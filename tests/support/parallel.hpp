// Running independent checks side by side, so that their kernels compile at the same time.
#pragma once

#include <cstddef>
#include <functional>

namespace trine::test {

/// Calls `check` with each number below the count, on one thread for each core. An exception fails
/// the current test.
void check_in_parallel(std::size_t count, const std::function<void(std::size_t)>& check);

}  // namespace trine::test
