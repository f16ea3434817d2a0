// Copies between the host and the device, through pinned memory.
#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <vector>

#include "cuda/context.hpp"

namespace trine::detail::cuda {

/// Each direction has two stages, so that the host fills or empties one while the device works on
/// the other. For one thread at a time, with the context current. Failures throw DeviceError.
class Channel {
 public:
  explicit Channel(StreamHandle stream) : stream_(stream) {}

  /// Queues a copy; the source is free on return. Small ones share a stage and seldom wait.
  void upload(std::byte* destination, const std::byte* source, std::size_t bytes);
  /// Waits for all queued work and copies a range, which must not be empty.
  void download(std::byte* destination, std::byte* source, std::size_t bytes);

 private:
  struct Stage {
    std::byte* memory = nullptr;
    EventHandle done = nullptr;  // Follows the last copy that uses it.
  };

  static Stage& ready(Stage& stage);

  StreamHandle stream_;
  std::array<Stage, 2> to_device_;
  std::size_t filled_ = 0;  // Of to_device_[0].
  std::array<Stage, 2> to_host_;
};

/// As a Channel, but a large copy is shared out among several, each with a thread of its own, since
/// one core moves memory at a fraction of the bus's speed.
class Transfers {
 public:
  explicit Transfers(const Context& context);

  void upload(std::byte* destination, const std::byte* source, std::size_t bytes);
  void download(std::byte* destination, std::byte* source, std::size_t bytes);

 private:
  using Part = std::function<void(Channel& channel, std::size_t start, std::size_t bytes)>;

  void share_out(std::size_t bytes, const Part& copy);

  Context context_;
  std::vector<Channel> channels_;
};

}  // namespace trine::detail::cuda
