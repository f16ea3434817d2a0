// Fences, as events that follow copies to pinned memory.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "backend/fence.hpp"
#include "core/brief_mutex.hpp"
#include "cuda/context.hpp"

namespace trine::detail::cuda {

/// Pinning and unpinning memory are slow and may wait for the device, so a fence's is kept for the
/// next. Any thread may use this, and it must outlive its fences.
class Fences {
 public:
  explicit Fences(const Context& context) : context_(context) {}

  /// Queues copies of the status word and of the bytes, if there are any.
  std::unique_ptr<Fence> queue(DevicePointer status, DevicePointer source, std::size_t bytes);

 private:
  class Queued;
  struct Slot {
    EventHandle event = nullptr;
    void* memory = nullptr;  // The status word, and then the bytes.
    std::size_t capacity = 0;
    bool is_marked = false;  // Whether the event follows every copy into the memory.
  };

  Slot take(std::size_t bytes);
  void give_back(const Slot& slot) noexcept;
  /// Keeps the slot if there is room, or else takes out the oldest one that is in its way.
  std::optional<Slot> keep_or_evict(const Slot& slot) noexcept;
  void destroy(const Slot& slot) noexcept;

  Context context_;
  BriefMutex mutex_;            // Guards all below.
  std::vector<Slot> idle_;      // The oldest first.
  std::size_t idle_bytes_ = 0;  // Of the large ones.
};

}  // namespace trine::detail::cuda
