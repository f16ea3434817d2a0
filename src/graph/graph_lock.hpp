// The lock on the graph.
#pragma once

#include <atomic>
#include <cstdint>

namespace trine::detail {

/// Every op takes it for a few dozen nanoseconds, so it is one atomic exchange to take and a plain
/// store to release, a quarter of a mutex's cost. A thread that finds it taken yields, then sleeps.
class GraphLock {
 public:
  void lock() noexcept {
    if (is_taken_.exchange(true, std::memory_order_acquire)) contend();
  }
  void unlock() noexcept { is_taken_.store(false, std::memory_order_release); }

  // These need the lock.

  /// Releases the lock until the next `notify`.
  void wait() noexcept;
  void notify() noexcept {
    if (waiters_ > 0) wake();
  }

 private:
  void contend() noexcept;
  void wake() noexcept;

  std::atomic<bool> is_taken_{false};
  std::atomic<std::uint32_t> notices_{0};
  int waiters_ = 0;
};

}  // namespace trine::detail
