#include "webgpu/native/fence.hpp"

#include <cstring>
#include <optional>

#include "core/layout.hpp"

namespace trine::detail::webgpu {

namespace {

// The whole words that cover a range, on their way to the host.
class StagedRange {
 public:
  StagedRange(const Context& context, Queue& queue, const BufferRange& source)
      : skipped_(source.offset % copy_unit),
        bytes_(round_up<std::size_t>(skipped_ + source.bytes, copy_unit)),
        buffer_(context.create_buffer(bytes_, WGPUBufferUsage_MapRead | WGPUBufferUsage_CopyDst)) {
    queue.copy({source.buffer, source.offset - skipped_, bytes_}, buffer_.get(), 0);
  }

  // The copy must have been submitted.
  void start_mapping(const Context& context) {
    mapped_ = context.start_mapping(buffer_.get(), WGPUMapMode_Read, bytes_);
  }
  bool has_arrived() const { return mapped_.is_answered(); }

  const std::byte* wait(const Context& context) const {
    context.wait_for_mapping(mapped_);
    const void* words = wgpu().BufferGetConstMappedRange(buffer_.get(), 0, bytes_);
    return static_cast<const std::byte*>(words) + skipped_;
  }

 private:
  static constexpr std::size_t copy_unit = 4;

  std::size_t skipped_;
  std::size_t bytes_;
  Owned<WGPUBuffer> buffer_;
  Signal mapped_;
};

class MappingFence final : public Fence {
 public:
  MappingFence(const Context& context, Queue& queue, WGPUBuffer status, const BufferRange& source)
      : context_(context), status_(context, queue, {status, 0, sizeof(std::uint32_t)}) {
    if (source.bytes > 0) data_.emplace(context, queue, source);
    queue.submit();
    status_.start_mapping(context);
    if (data_) data_->start_mapping(context);
  }

  bool is_passed() override {
    context_.poll();
    return status_.has_arrived() && (!data_ || data_->has_arrived());
  }

  std::uint32_t wait() override {
    std::uint32_t status = 0;
    std::memcpy(&status, status_.wait(context_), sizeof(status));
    return status;
  }

  const void* bytes() override { return data_ ? data_->wait(context_) : nullptr; }

 private:
  const Context& context_;
  StagedRange status_;
  std::optional<StagedRange> data_;
};

}  // namespace

std::unique_ptr<Fence> queue_fence(const Context& context, Queue& queue, WGPUBuffer status,
                                   const BufferRange& source) {
  return std::make_unique<MappingFence>(context, queue, status, source);
}

}  // namespace trine::detail::webgpu
