// Work that has been recorded, and can run again on other memory.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/storage.hpp"

namespace trine::detail {

/// The memory that stands in for a recorded block on one replay.
struct Place {
  Storage* storage = nullptr;
  std::size_t offset = 0;  ///< In bytes: a multiple of Backend::place_alignment.
};

/// A launch or a routine's call. For one thread at a time.
class Command {
 public:
  virtual ~Command() = default;
  /// Queues the work. The command's array i lies in places[slots[i]].
  virtual void run(std::span<const Place> places) = 0;

  std::vector<std::uint32_t> slots;
};

using Commands = std::vector<std::unique_ptr<Command>>;

/// One device's commands, in the form in which it runs them fastest. For one thread at a time. It
/// may be destroyed while its work is queued.
class Replay {
 public:
  virtual ~Replay() = default;
  /// Queues the commands in order. There are as many places on every call.
  virtual void run(std::span<const Place> places) = 0;
};

/// Makes a recorded view refer to its place, which it does not keep alive.
inline void rebind(BufferView& view, const Place& place) {
  view.storage = {std::shared_ptr<void>(), place.storage};
  view.offset += static_cast<std::int64_t>(place.offset / itemsize(view.dtype));
}

}  // namespace trine::detail
