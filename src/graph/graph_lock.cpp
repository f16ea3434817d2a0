#include "graph/graph_lock.hpp"

#include <chrono>
#include <thread>

namespace trine::detail {

void GraphLock::contend() noexcept {
  constexpr int spins = 200;
  constexpr int yields = 20;
  for (int tries = 0;; tries += tries < spins + yields ? 1 : 0) {
    if (!is_taken_.load(std::memory_order_relaxed) &&
        !is_taken_.exchange(true, std::memory_order_acquire)) {
      return;
    }
    if (tries == spins + yields) {
      std::this_thread::sleep_for(std::chrono::microseconds(20));
    } else if (tries >= spins) {
      std::this_thread::yield();
    }
  }
}

void GraphLock::wait() noexcept {
  const std::uint32_t seen = notices_.load();
  ++waiters_;
  unlock();
  notices_.wait(seen);
  lock();
  --waiters_;
}

void GraphLock::wake() noexcept {
  ++notices_;
  notices_.notify_all();
}

}  // namespace trine::detail
