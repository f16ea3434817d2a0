// A map whose values are costly to make.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>

namespace trine::detail::gpu {

/// Makes each value once and keeps it. Only threads that want the same key wait while it is made.
template <class T>
class OnceCache {
 public:
  /// If `make` throws, the next call tries again.
  template <class Make>
  const T& get(const std::string& key, const Make& make) {
    Entry& entry = find(key);
    if (!entry.is_ready.load(std::memory_order_acquire)) {
      const std::scoped_lock lock(entry.making);
      if (!entry.is_ready.load(std::memory_order_relaxed)) entry.value = make();
      entry.is_ready.store(true, std::memory_order_release);
    }
    return entry.value;
  }

 private:
  struct Entry {
    std::atomic<bool> is_ready{false};
    std::mutex making;
    T value;
  };

  Entry& find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return entries_[key];
  }

  std::mutex mutex_;
  std::unordered_map<std::string, Entry> entries_;
};

}  // namespace trine::detail::gpu
