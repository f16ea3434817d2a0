// Faults that have left a device's status word, and that no read has thrown yet.
#pragma once

#include <cstdint>
#include <memory>

#include "backend/fence.hpp"
#include "core/brief_mutex.hpp"

namespace trine::detail::gpu {

class Driver;

/// Any thread may use it.
class HeldFaults {
 public:
  /// Keeps a status that was taken from the driver, for its next read.
  void hold(std::uint32_t status);
  /// Returns what is held, and clears it.
  std::uint32_t take();

  /// A fence of the driver that owns this, with the held faults in its status. If that is not 0,
  /// its first wait waits for the whole queue, and holds whatever later work may have added.
  std::unique_ptr<Fence> added_to(Driver& driver, std::unique_ptr<Fence> fence);

 private:
  class HoldingFence;
  struct State {
    void add(std::uint32_t more);

    std::uint32_t status = 0;
    std::uint64_t additions = 0;
  };

  BriefMutex mutex_;
  State state_;
};

}  // namespace trine::detail::gpu
