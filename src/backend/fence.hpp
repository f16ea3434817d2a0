// Points in a device's queue, which can be waited for while later work runs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "core/storage.hpp"

namespace trine::detail {

/// It carries the status word, and perhaps a copy of some bytes, as they were at its point. Any
/// thread may use it, and it may be destroyed before it has been passed.
class Fence {
 public:
  virtual ~Fence() = default;
  virtual bool is_passed() = 0;
  /// Waits until it is, and returns the status word, which the device may still hold too.
  virtual std::uint32_t wait() = 0;
  /// The bytes, once wait has returned.
  virtual const void* bytes() = 0;
};

/// A back end whose work runs behind the host.
class Queueing {
 public:
  /// Starts all queued work, and puts a fence after it. With no bytes, `source` may be null.
  virtual std::unique_ptr<Fence> fence(const Storage* source, std::size_t offset,
                                       std::size_t bytes) = 0;

 protected:
  ~Queueing() = default;
};

}  // namespace trine::detail
