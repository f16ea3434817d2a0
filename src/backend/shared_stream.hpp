// Ordering a device's work with that of other libraries in the process.
#pragma once

namespace trine::detail {

/// Also a base of each Backend whose memory other libraries can address and whose work is queued.
class SharedStream {
 public:
  virtual ~SharedStream() = default;

  virtual void* stream() const = 0;
  /// Makes later work on `waiting` wait for what is now queued on `awaited`.
  virtual void order(void* awaited, void* waiting) = 0;
  /// Waits for every library's work on the device, and leaves any fault for the next read.
  virtual void drain() noexcept = 0;
};

}  // namespace trine::detail
