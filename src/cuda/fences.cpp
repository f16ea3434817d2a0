#include "cuda/fences.hpp"

#include <algorithm>
#include <bit>
#include <cstring>

namespace trine::detail::cuda {

namespace {

constexpr std::size_t fence_header_bytes = 256;
constexpr std::size_t least_fence_bytes = 4096;
constexpr std::size_t most_idle_fence_bytes = std::size_t{64} << 20U;
constexpr std::size_t most_idle_fences = 256;

// Small slots are limited by their number alone, so that events and a large read can take turns.
std::size_t budgeted_bytes(std::size_t capacity) {
  return capacity > (std::size_t{64} << 10U) ? capacity : 0;
}

}  // namespace

class Fences::Queued final : public Fence {
 public:
  Queued(Fences& owner, std::size_t bytes) : owner_(owner), slot_(owner.take(bytes)) {}
  Queued(const Queued&) = delete;
  Queued& operator=(const Queued&) = delete;
  // Copies that are still queued land before those of the slot's next user.
  ~Queued() override { owner_.give_back(slot_); }

  void start(DevicePointer status, DevicePointer source, std::size_t bytes) {
    constexpr const char* action = "queueing a copy to the host";
    StreamHandle stream = owner_.context_.stream();
    if (slot_.event == nullptr) {
      check(api().event_create(&slot_.event, event_disable_timing), "creating an event");
    }
    if (slot_.memory == nullptr) {
      check(api().allocate_pinned(&slot_.memory, fence_header_bytes + slot_.capacity, 0),
            "pinning host memory");
    }
    slot_.is_marked = false;
    check(api().copy_to_host(slot_.memory, status, sizeof(std::uint32_t), stream), action);
    if (bytes > 0) check(api().copy_to_host(after_header(), source, bytes, stream), action);
    check(api().event_record(slot_.event, stream), action);
    slot_.is_marked = true;
  }

  bool is_passed() override {
    const Context::Current current(owner_.context_);
    const Result result = api().event_query(slot_.event);
    if (result != not_ready) check(result, "running queued work");
    return result == success;
  }

  std::uint32_t wait() override {
    const Context::Current current(owner_.context_);
    check(api().event_synchronize(slot_.event), "running queued work");
    std::uint32_t status = 0;
    std::memcpy(&status, slot_.memory, sizeof(status));
    return status;
  }

  const void* bytes() override { return after_header(); }

 private:
  std::byte* after_header() const {
    return static_cast<std::byte*>(slot_.memory) + fence_header_bytes;
  }

  Fences& owner_;
  Slot slot_;
};

std::unique_ptr<Fence> Fences::queue(DevicePointer status, DevicePointer source,
                                     std::size_t bytes) {
  const Context::Current current(context_);
  auto fence = std::make_unique<Queued>(*this, bytes);
  fence->start(status, source, bytes);
  return fence;
}

Fences::Slot Fences::take(std::size_t bytes) {
  const std::size_t capacity =
      bytes > most_idle_fence_bytes ? bytes : std::bit_ceil(std::max(bytes, least_fence_bytes));
  const std::lock_guard lock(mutex_);
  idle_.reserve(most_idle_fences);  // So that give_back cannot fail.
  const auto found = std::ranges::find(idle_, capacity, &Slot::capacity);
  if (found == idle_.end()) return {.capacity = capacity};
  const Slot slot = *found;
  idle_.erase(found);
  idle_bytes_ -= budgeted_bytes(capacity);
  return slot;
}

void Fences::give_back(const Slot& slot) noexcept {
  if (slot.capacity > most_idle_fence_bytes) return destroy(slot);
  while (const std::optional<Slot> evicted = keep_or_evict(slot)) destroy(*evicted);
}

std::optional<Fences::Slot> Fences::keep_or_evict(const Slot& slot) noexcept {
  const std::lock_guard lock(mutex_);
  const bool lacks_bytes = idle_bytes_ + budgeted_bytes(slot.capacity) > most_idle_fence_bytes;
  if (!lacks_bytes && idle_.size() < most_idle_fences) {
    idle_.push_back(slot);
    idle_bytes_ += budgeted_bytes(slot.capacity);
    return std::nullopt;
  }
  const auto oldest = std::ranges::find_if(
      idle_, [&](const Slot& each) { return !lacks_bytes || budgeted_bytes(each.capacity) > 0; });
  const Slot evicted = *oldest;
  idle_.erase(oldest);
  idle_bytes_ -= budgeted_bytes(evicted.capacity);
  return evicted;
}

void Fences::destroy(const Slot& slot) noexcept {
  const Context::Current current(context_);
  const Result waited = slot.is_marked ? api().event_synchronize(slot.event)
                                       : api().stream_synchronize(context_.stream());
  if (waited != success) return;  // The context is gone or broken, and these with it.
  if (slot.memory != nullptr) api().free_pinned(slot.memory);
  if (slot.event != nullptr) api().event_destroy(slot.event);
}

}  // namespace trine::detail::cuda
