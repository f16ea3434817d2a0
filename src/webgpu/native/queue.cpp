#include "webgpu/native/queue.hpp"

#include <algorithm>
#include <utility>

#include "core/layout.hpp"

namespace trine::detail::webgpu {

namespace {

// A batch starts once it holds enough to keep a fast GPU busy for as long as a submission takes.
constexpr std::size_t batch_commands = 64;
constexpr std::size_t batch_bytes = std::size_t{64} << 20U;
// The host runs no further ahead than this, which bounds the memory that batches hold.
constexpr std::size_t max_running_batches = 16;
constexpr std::size_t uniform_alignment = 256;

}  // namespace

Queue::Queue(const Context& context, WGPUBindGroupLayout argument_layout)
    : context_(context), queue_(wgpu().DeviceGetQueue(context.device())) {
  const std::size_t slot = context.capabilities().max_argument_bytes;
  argument_buffer_ = context.create_buffer(batch_commands * slot,
                                           WGPUBufferUsage_Uniform | WGPUBufferUsage_CopyDst);
  argument_group_ = create_bind_group(context, argument_layout,
                                      std::array{BufferRange{argument_buffer_.get(), 0, slot}});
}

void Queue::end_pass() {
  if (batch_.pass) wgpu().ComputePassEncoderEnd(batch_.pass.get());
  batch_.pass.reset();
}

WGPUCommandEncoder Queue::encoder_outside_pass() {
  context_.check_alive();
  end_pass();
  if (!batch_.encoder) {
    batch_.encoder.reset(wgpu().DeviceCreateCommandEncoder(context_.device(), nullptr));
  }
  return batch_.encoder.get();
}

WGPUComputePassEncoder Queue::pass() {
  if (!batch_.pass) {
    batch_.pass.reset(wgpu().CommandEncoderBeginComputePass(encoder_outside_pass(), nullptr));
  }
  return batch_.pass.get();
}

void Queue::account(std::span<const BufferRange> ranges) {
  for (const BufferRange& range : ranges) {
    batch_.buffers.push_back(range.buffer);
    batch_.bytes_touched += range.bytes;
  }
  if (++batch_.commands >= batch_commands || batch_.bytes_touched >= batch_bytes) submit();
}

void Queue::bind_arguments(const ComputePipeline& pipeline, std::span<const std::byte> arguments) {
  if (pipeline.uses_push_constants) {
    wgpu().ComputePassEncoderSetPushConstants(pass(), 0, pipeline.argument_bytes, arguments.data());
  } else if (!arguments.empty()) {
    const auto offset = static_cast<std::uint32_t>(batch_.arguments.size());
    batch_.arguments.resize(offset + round_up(arguments.size(), uniform_alignment));
    std::ranges::copy(arguments, batch_.arguments.begin() + offset);
    wgpu().ComputePassEncoderSetBindGroup(pass(), 1, argument_group_.get(), 1, &offset);
  }
}

void Queue::dispatch(const ComputePipeline& pipeline, std::span<const BufferRange> ranges,
                     std::span<const std::byte> arguments, std::array<std::uint32_t, 3> groups) {
  context_.check_alive();
  WGPUBindGroup group = bind_groups_.get(context_, pipeline.layout, ranges);
  wgpu().ComputePassEncoderSetPipeline(pass(), pipeline.handle.get());
  wgpu().ComputePassEncoderSetBindGroup(pass(), 0, group, 0, nullptr);
  bind_arguments(pipeline, arguments);
  wgpu().ComputePassEncoderDispatchWorkgroups(pass(), groups[0], groups[1], groups[2]);
  account(ranges);
}

void Queue::copy(const BufferRange& source, WGPUBuffer destination, std::size_t offset) {
  wgpu().CommandEncoderCopyBufferToBuffer(encoder_outside_pass(), source.buffer, source.offset,
                                          destination, offset, source.bytes);
  account(std::array{source, BufferRange{destination, offset, source.bytes}});
}

void Queue::clear(const BufferRange& range) {
  wgpu().CommandEncoderClearBuffer(encoder_outside_pass(), range.buffer, range.offset, range.bytes);
  account(std::array{range});
}

void Queue::write(const BufferRange& destination, const void* source) {
  context_.check_alive();
  // A write runs ahead of the batch, which may still need what a pooled buffer held before.
  if (std::ranges::find(batch_.buffers, destination.buffer) != batch_.buffers.end()) submit();
  const ErrorScope errors;
  wgpu().QueueWriteBuffer(queue_.get(), destination.buffer, destination.offset, source,
                          destination.bytes);
  errors.check("copying to the device");
  account({});
}

WGPUSubmissionIndex Queue::submit() {
  if (batch_.commands == 0) return last_ticket_;
  const ErrorScope errors;
  encoder_outside_pass();
  const Batch batch = std::exchange(batch_, {});
  const Owned<WGPUCommandBuffer> commands(
      wgpu().CommandEncoderFinish(batch.encoder.get(), nullptr));
  // This runs after earlier batches, so every batch can use the argument buffer from its start.
  if (!batch.arguments.empty()) {
    wgpu().QueueWriteBuffer(queue_.get(), argument_buffer_.get(), 0, batch.arguments.data(),
                            batch.arguments.size());
  }
  // Errors in recording surface by now, and submitting in spite of one would abort.
  errors.check("starting queued work, whose results are now undefined,");
  WGPUCommandBuffer handle = commands.get();
  last_ticket_ = wgpu().QueueSubmitForIndex(queue_.get(), 1, &handle);
  running_.push_back(last_ticket_);
  if (running_.size() > max_running_batches) wait(running_.front());
  return last_ticket_;
}

void Queue::wait(WGPUSubmissionIndex ticket) {
  context_.check_alive();
  wgpu().DevicePoll(context_.device(), ticket != 0 ? 1 : 0, &ticket);
  while (!running_.empty() && running_.front() <= ticket) running_.pop_front();
}

}  // namespace trine::detail::webgpu
