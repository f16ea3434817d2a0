// Waiting for some of a device's work, or reading a result, while later work runs on.
//
// Copies of these handles are one handle, which threads may share. They are made at once, and the
// CPU's are done by then. Making one inside a captured function throws CaptureError.
#pragma once

#include <memory>

#include "trine/device.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

namespace detail {
class QueuedRead;
}

class Event;
class AsyncRead;

/// Marks the work that has been started on the device so far. Pending tensors are not part of that
/// until eval is called on them.
[[nodiscard]] TRINE_API Event record_event(Device device = default_device());

/// Starts to compute x and to copy it to the host. The values are those that x has now.
[[nodiscard]] TRINE_API AsyncRead read_async(Tensor x);

/// A point in a device's queue, from record_event.
class TRINE_API Event {
 public:
  /// There are no moves, so that none is ever without its point.
  Event(const Event& other) = default;
  Event& operator=(const Event& other) & = default;
  ~Event() = default;

  /// Whether the work before it has finished. It does not wait.
  bool is_done() const;
  /// Waits for that work alone. If its kernels found an error, waits for all and throws that.
  void wait() const;

 private:
  friend Event record_event(Device device);
  explicit Event(std::shared_ptr<detail::QueuedRead> read);

  std::shared_ptr<detail::QueuedRead> read_;
};

/// A tensor on its way to the host, from read_async.
class TRINE_API AsyncRead {
 public:
  /// There are no moves, so that none is ever without its tensor.
  AsyncRead(const AsyncRead& other) = default;
  AsyncRead& operator=(const AsyncRead& other) & = default;
  ~AsyncRead() = default;

  /// Whether it has arrived. It does not wait.
  bool is_done() const;
  /// The values on the CPU, as a constant. Waits and throws as Event::wait does.
  Tensor get() const;

 private:
  friend AsyncRead read_async(Tensor x);
  explicit AsyncRead(std::shared_ptr<detail::QueuedRead> read);

  std::shared_ptr<detail::QueuedRead> read_;
};

}  // namespace trine
