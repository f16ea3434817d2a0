// Copies between the host and the device, through staging buffers of a fixed size.
#pragma once

#include <array>
#include <cstddef>

#include "webgpu/native/queue.hpp"

namespace trine::detail::webgpu {

/// Large copies go in chunks through two buffers in turn, so that the host fills or empties one
/// while the device works on the other. For one thread at a time. Failures throw DeviceError.
class Transfers {
 public:
  Transfers(const Context& context, Queue& queue) : context_(context), queue_(queue) {}

  /// Queues a copy to the start of a buffer, and may change the bytes up to the next multiple of 4.
  void upload(WGPUBuffer destination, const std::byte* source, std::size_t bytes);
  /// Waits for all queued work and copies any range of bytes, which must not be empty.
  void download(const BufferRange& source, std::byte* destination);

  /// Queues a copy of a buffer's first word, so that one wait serves it and a download.
  void request_word(WGPUBuffer source);
  /// Waits for the word that was requested last.
  std::uint32_t receive_word();

 private:
  struct Stage {
    Owned<WGPUBuffer> buffer;
    std::size_t bytes = 0;
    WGPUSubmissionIndex ticket = 0;  // Of the last copy that uses it.
  };

  void reserve(Stage& stage, std::size_t bytes, WGPUBufferUsage usage) const;
  void map(const Stage& stage, WGPUMapMode mode, std::size_t bytes);

  const Context& context_;
  Queue& queue_;
  std::array<Stage, 2> to_device_;
  std::array<Stage, 2> to_host_;
  Stage word_;
};

}  // namespace trine::detail::webgpu
