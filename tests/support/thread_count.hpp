// Changing the thread count for part of a test.
#pragma once

#include "trine/runtime.hpp"

namespace trine::test {

/// Sets the count for as long as it lives.
class ThreadCount {
 public:
  explicit ThreadCount(int count) { set_thread_count(count); }
  ThreadCount(const ThreadCount&) = delete;
  ThreadCount& operator=(const ThreadCount&) = delete;
  ~ThreadCount() { set_thread_count(before_); }

 private:
  int before_ = thread_count();
};

}  // namespace trine::test
