#include "cuda/transfers.hpp"

#include <algorithm>
#include <cstring>
#include <future>
#include <utility>

#include "backend/settings.hpp"
#include "core/layout.hpp"

namespace trine::detail::cuda {

namespace {

constexpr std::size_t stage_bytes = std::size_t{4} << 20U;
constexpr std::size_t stage_alignment = 256;
constexpr std::size_t max_channels = 4;

}  // namespace

// Pinning memory is slow, so a stage is made when it is first needed.
Channel::Stage& Channel::ready(Stage& stage) {
  if (stage.done == nullptr) {
    check(api().event_create(&stage.done, event_disable_timing), "creating an event");
  }
  if (stage.memory == nullptr) {
    void* memory = nullptr;
    check(api().allocate_pinned(&memory, stage_bytes, 0), "pinning host memory");
    stage.memory = static_cast<std::byte*>(memory);
  }
  return stage;
}

void Channel::upload(std::byte* destination, const std::byte* source, std::size_t bytes) {
  constexpr const char* action = "copying to the device";
  for (std::size_t done = 0; done < bytes;) {
    if (filled_ == stage_bytes) {
      check(api().event_record(to_device_[0].done, stream_), action);
      check(api().event_synchronize(ready(to_device_[1]).done), action);
      std::swap(to_device_[0], to_device_[1]);
      filled_ = 0;
    }
    const std::size_t count = std::min(bytes - done, stage_bytes - filled_);
    std::byte* staged = ready(to_device_[0]).memory + filled_;
    std::memcpy(staged, source + done, count);
    check(api().copy_to_device(destination + done, staged, count, stream_), action);
    filled_ += round_up(count, stage_alignment);
    done += count;
  }
}

void Channel::download(std::byte* destination, std::byte* source, std::size_t bytes) {
  constexpr const char* action = "running queued work and copying to the host";
  const auto stage_at = [&](std::size_t start) -> Stage& {
    return ready(to_host_[start / stage_bytes % 2]);
  };
  const auto count_at = [&](std::size_t start) { return std::min(stage_bytes, bytes - start); };
  const auto fetch = [&](std::size_t start) {
    const Stage& stage = stage_at(start);
    check(api().copy_to_host(stage.memory, source + start, count_at(start), stream_), action);
    check(api().event_record(stage.done, stream_), action);
  };
  fetch(0);
  for (std::size_t start = 0; start < bytes; start += stage_bytes) {
    if (start + stage_bytes < bytes) fetch(start + stage_bytes);
    check(api().event_synchronize(stage_at(start).done), action);
    std::memcpy(destination + start, stage_at(start).memory, count_at(start));
  }
}

Transfers::Transfers(const Context& context)
    : context_(context), channels_(max_channels, Channel(context.stream())) {}

void Transfers::upload(std::byte* destination, const std::byte* source, std::size_t bytes) {
  share_out(bytes, [&](Channel& channel, std::size_t start, std::size_t length) {
    channel.upload(destination + start, source + start, length);
  });
}

void Transfers::download(std::byte* destination, std::byte* source, std::size_t bytes) {
  share_out(bytes, [&](Channel& channel, std::size_t start, std::size_t length) {
    channel.download(destination + start, source + start, length);
  });
}

void Transfers::share_out(std::size_t bytes, const Part& copy) {
  const auto threads = static_cast<std::size_t>(settings().thread_count.load());
  const std::size_t parts =
      std::clamp<std::size_t>(bytes / stage_bytes, 1, std::min(threads, channels_.size()));
  const std::size_t length = round_up(ceil_divide(bytes, parts), stage_alignment);
  // A future waits for its thread as it is destroyed, so none outlives a failure.
  std::vector<std::future<void>> others;
  for (std::size_t part = 1; part < parts; ++part) {
    others.push_back(std::async([&, part] {
      const Context::Current current(context_);
      copy(channels_[part], part * length, std::min(length, bytes - part * length));
    }));
  }
  copy(channels_[0], 0, std::min(length, bytes));
  for (std::future<void>& other : others) other.get();
}

}  // namespace trine::detail::cuda
