// The driver over wgpu-native.
#include <mutex>

#include "core/text.hpp"
#include "trine/error.hpp"
#include "webgpu/driver.hpp"
#include "webgpu/native/exit_guard.hpp"
#include "webgpu/native/fence.hpp"
#include "webgpu/native/transfers.hpp"

namespace trine::detail::webgpu {

namespace {

constexpr WGPUBufferUsage block_usage =
    WGPUBufferUsage_Storage | WGPUBufferUsage_CopySrc | WGPUBufferUsage_CopyDst;
constexpr std::size_t status_bytes = 16;
// Released blocks live on while queued work uses them. Past this much, acquire waits for that work.
constexpr std::size_t max_lingering_bytes = std::size_t{256} << 20U;

WGPUBuffer buffer_of(const Storage& storage) { return static_cast<WGPUBuffer>(storage.handle()); }

// A launch that wgpu-native rejects takes its whole batch with it, or aborts, so the rules that it
// checks late are checked here.
void check_launch(const gpu::Dispatch& launch, const gpu::Capabilities& capabilities) {
  const auto& pipeline = static_cast<const ComputePipeline&>(*launch.pipeline);
  const std::span<const gpu::Binding> bindings = launch.bindings;
  const std::size_t argument_bytes = launch.arguments.size();
  const auto require = [&](bool holds, const char* otherwise) {
    if (!holds) fail<DeviceError>("webgpu", pipeline.name, " was launched with ", otherwise);
  };
  require(bindings.size() == pipeline.bindings.size(), "the wrong number of buffers");
  require(argument_bytes == pipeline.argument_bytes &&
              argument_bytes <= capabilities.max_argument_bytes,
          "arguments of the wrong size");
  for (std::size_t axis = 0; axis < launch.groups.size(); ++axis) {
    require(launch.groups[axis] <= capabilities.max_groups[axis], "too many workgroups");
  }
  for (std::size_t one = 0; one < bindings.size(); ++one) {
    require(bindings[one].bytes > 0, "an empty buffer");
    for (std::size_t other = 0; other < one; ++other) {
      require(pipeline.bindings[one] == pipeline.bindings[other] ||
                  bindings[one].storage->handle() != bindings[other].storage->handle(),
              "one buffer both to read and to write");
    }
  }
}

class NativeDriver final : public gpu::Driver {
 public:
  NativeDriver(int adapter, Profile profile)
      : context_(adapter, profile),
        capabilities_(context_.capabilities()),
        compiler_(context_),
        queue_(context_, compiler_.argument_layout()),
        transfers_(context_, queue_),
        status_(context_.create_buffer(status_bytes, block_usage)),
        exit_guard_([this] { finish_started_work(); }) {
    if (context_.has_fixed_subgroups()) capabilities_.subgroup_size = measure_subgroup_size();
    if (context_.properties().is_gpu) spare_children_the_exit_handlers();
  }

  const DeviceProperties& properties() const override { return context_.properties(); }
  const gpu::Capabilities& capabilities() const override { return capabilities_; }

  void* acquire(std::size_t bytes) override {
    const std::lock_guard lock(mutex_);
    if (lingering_bytes_ > max_lingering_bytes) drain();
    Owned<WGPUBuffer> buffer = context_.try_create_buffer(bytes, block_usage);
    if (!buffer && lingering_bytes_ > 0) {
      drain();
      buffer = context_.try_create_buffer(bytes, block_usage);
    }
    return buffer.release();
  }

  void release(void* handle, std::size_t bytes) noexcept override {
    const Owned<WGPUBuffer> buffer(static_cast<WGPUBuffer>(handle));
    const std::lock_guard lock(mutex_);
    queue_.forget(buffer.get());
    lingering_bytes_ += bytes;
  }

  std::unique_ptr<gpu::Pipeline> compile(const gpu::Shader& shader) override {
    return compiler_.compile(shader);
  }

  void dispatch(const gpu::Pipeline& pipeline, std::span<const gpu::Binding> bindings,
                std::span<const std::byte> arguments,
                std::array<std::uint32_t, 3> groups) override {
    const gpu::Dispatch launch{&pipeline, bindings, arguments, groups};
    check_launch(launch, capabilities_);
    guard_exit();
    const std::lock_guard lock(mutex_);
    enqueue(launch);
    queue_.submit_if_due();
  }

  void dispatch_together(std::span<const gpu::Dispatch> launches) override {
    for (const gpu::Dispatch& launch : launches) check_launch(launch, capabilities_);
    guard_exit();
    const std::lock_guard lock(mutex_);
    queue_.make_room(launches);
    for (const gpu::Dispatch& launch : launches) enqueue(launch);
    queue_.submit();
  }

  void write(Storage& destination, const void* source, std::size_t bytes) override {
    if (bytes == 0) return;
    guard_exit();
    const std::lock_guard lock(mutex_);
    transfers_.upload(buffer_of(destination), static_cast<const std::byte*>(source), bytes);
  }

  std::uint32_t read(const Storage& source, std::size_t offset, void* destination,
                     std::size_t bytes) override {
    if (bytes == 0) return wait();
    return with_status([&] {
      transfers_.download({buffer_of(source), offset, bytes}, static_cast<std::byte*>(destination));
    });
  }

  std::uint32_t wait() override {
    return with_status([&] { drain(); });
  }

  std::unique_ptr<Fence> fence(const Storage* source, std::size_t offset,
                               std::size_t bytes) override {
    guard_exit();
    const std::lock_guard lock(mutex_);
    return queue_fence(context_, queue_, status_.get(),
                       {bytes > 0 ? buffer_of(*source) : nullptr, offset, bytes});
  }

 private:
  void enqueue(const gpu::Dispatch& launch) {
    const auto& compiled = static_cast<const ComputePipeline&>(*launch.pipeline);
    ranges_.clear();
    for (const gpu::Binding& binding : launch.bindings) {
      ranges_.push_back({buffer_of(*binding.storage), binding.offset, binding.bytes});
    }
    if (compiled.uses_status) ranges_.push_back({status_.get(), 0, status_bytes});
    status_may_be_set_ |= compiled.uses_status;
    queue_.dispatch(compiled, ranges_, launch.arguments, launch.groups);
  }

  void guard_exit() const {
    if (!properties().is_gpu) exit_guard_.enlist_this_thread();
  }

  void finish_started_work() {
    const std::lock_guard lock(mutex_);
    try {
      queue_.wait_for_submitted();
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): a lost device does no work.
    }
  }

  void drain() {
    queue_.wait(queue_.submit());
    lingering_bytes_ = 0;
  }

  // Runs something that waits for all queued work, and fetches the status word in the same wait.
  template <class Finish>
  std::uint32_t with_status(const Finish& finish) {
    const std::lock_guard lock(mutex_);
    if (status_may_be_set_) transfers_.request_word(status_.get());
    finish();
    const std::uint32_t status = status_may_be_set_ ? transfers_.receive_word() : 0;
    status_may_be_set_ = false;
    if (status != 0) queue_.clear({status_.get(), 0, status_bytes});
    return status;
  }

  // wgpu-native 27 does not report the width, so a kernel passes it back in the status word.
  std::uint32_t measure_subgroup_size() {
    const gpu::Shader shader{.name = "subgroup_size",
                             .source = R"(
      @group(0) @binding(0) var<storage, read_write> status: atomic<u32>;
      @compute @workgroup_size(256)
      fn trine_kernel(@builtin(subgroup_size) size: u32) { atomicOr(&status, size); })",
                             .bindings = {},
                             .uses_status = true};
    dispatch(*compile(shader), {}, {}, {1, 1, 1});
    return wait();
  }

  Context context_;
  gpu::Capabilities capabilities_;
  Compiler compiler_;
  std::mutex mutex_;  // Guards all below.
  Queue queue_;
  Transfers transfers_;
  Owned<WGPUBuffer> status_;
  bool status_may_be_set_ = false;
  std::size_t lingering_bytes_ = 0;
  std::vector<BufferRange> ranges_;
  ExitGuard exit_guard_;
};

}  // namespace

std::unique_ptr<gpu::Driver> open_driver(int adapter, Profile profile) {
  try {
    return std::make_unique<NativeDriver>(adapter, profile);
  } catch (const MemoryError& error) {
    throw DeviceError(text_of(error.what(), "; close other programs that use it"));
  }
}

}  // namespace trine::detail::webgpu
