// Whether the work that a thread starts is being captured.
#pragma once

#include <cstdint>
#include <utility>

namespace trine::detail {

class Recorder;

/// Null unless this thread is inside a capture. The graph then keeps the nodes that the thread
/// records apart from all others, and evaluates any other node that they need with this unset.
constinit inline thread_local Recorder* current_recorder = nullptr;
/// How often this thread has set a recorder, which tells one capture from the next.
constinit inline thread_local std::uint64_t captures_begun = 0;

/// Sets current_recorder for its lifetime.
class RecorderScope {
 public:
  explicit RecorderScope(Recorder* recorder) : outer_(std::exchange(current_recorder, recorder)) {
    if (recorder != nullptr && outer_ == nullptr) ++captures_begun;
  }
  RecorderScope(const RecorderScope&) = delete;
  RecorderScope& operator=(const RecorderScope&) = delete;
  ~RecorderScope() { current_recorder = outer_; }

 private:
  Recorder* outer_;
};

}  // namespace trine::detail
