// Values that are costly to make.
#pragma once

#include <atomic>
#include <mutex>
#include <string>
#include <unordered_map>

namespace trine::detail::gpu {

/// A value that the first thread to want it makes, while others wait.
template <class T>
class Once {
 public:
  /// If `make` throws, the next call tries again.
  template <class Make>
  const T& get(const Make& make) {
    if (!is_ready()) {
      const std::scoped_lock lock(making_);
      if (!is_ready()) value_ = make();
      is_ready_.store(true, std::memory_order_release);
    }
    return value_;
  }

  bool is_ready() const { return is_ready_.load(std::memory_order_acquire); }

 private:
  std::atomic<bool> is_ready_{false};
  std::mutex making_;
  T value_;
};

/// Makes each value once and keeps it. Only threads that want the same key wait while it is made.
template <class T>
class OnceCache {
 public:
  template <class Make>
  const T& get(const std::string& key, const Make& make) {
    return find(key).get(make);
  }

 private:
  Once<T>& find(const std::string& key) {
    const std::scoped_lock lock(mutex_);
    return entries_[key];
  }

  std::mutex mutex_;
  std::unordered_map<std::string, Once<T>> entries_;
};

}  // namespace trine::detail::gpu
