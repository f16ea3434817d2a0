#include "cuda/driver.hpp"

#include <array>
#include <mutex>

#include "backend/settings.hpp"
#include "core/text.hpp"
#include "cuda/disk_cache.hpp"
#include "cuda/fences.hpp"
#include "cuda/module.hpp"
#include "cuda/nvrtc.hpp"
#include "cuda/transfers.hpp"
#include "trine/error.hpp"

namespace trine::detail::cuda {

namespace {

std::byte* address_of(const Storage& storage) { return static_cast<std::byte*>(storage.handle()); }

class CudaDriver final : public Driver {
 public:
  explicit CudaDriver(const Context& context)
      : context_(context),
        architecture_(context.architecture()),
        properties_(context.properties()),
        capabilities_(context.capabilities()),
        nvrtc_(context.newest_usable_toolkit()),
        cache_(DiskCache::from_environment()),
        fences_(context),
        transfers_(context) {
    const int version = driver_version();
    properties_.description = text_of("sm_", architecture_, ", driver for CUDA ", version / 1000,
                                      '.', version % 1000 / 10, ", NVRTC ", nvrtc_.version());
    key_prefix_ = text_of("NVRTC ", nvrtc_.version(), " for sm_", architecture_);
    for (const std::string& option : nvrtc_.options(architecture_)) key_prefix_ += ' ' + option;

    constexpr const char* action = "making the status word";
    const Context::Current current(context_);
    check_opening(api().allocate(&status_, sizeof(std::uint32_t)), action);
    void* pinned = nullptr;
    check_opening(api().allocate_pinned(&pinned, sizeof(std::uint32_t), 0), action);
    status_on_host_ = static_cast<std::uint32_t*>(pinned);
    check_opening(api().fill_words(status_, 0, 1, context_.stream()), action);
  }

  const DeviceProperties& properties() const override { return properties_; }
  const gpu::Capabilities& capabilities() const override { return capabilities_; }

  void* acquire(std::size_t bytes) override {
    if (bytes > properties_.memory_bytes) return nullptr;
    const Context::Current current(context_);
    DevicePointer pointer = nullptr;
    const Result result = api().allocate(&pointer, bytes);
    if (result == out_of_memory) return nullptr;
    check(result, "allocating memory");
    return pointer;
  }

  void release(void* handle, std::size_t /*bytes*/) noexcept override {
    // If the wait fails, the context is gone or broken, and its memory with it.
    const Context::Current current(context_);
    if (api().stream_synchronize(context_.stream()) == success) api().free(handle);
  }

  std::unique_ptr<gpu::Pipeline> compile(const gpu::Shader& shader) override {
    const std::string source =
        text_of("#define trine_kernel ", entry_point(shader), "\n#line 1\n", shader.source);
    const std::string key = text_of(key_prefix_, '\n', source);
    std::optional<std::string> binary = cache_.find(key);
    if (binary) {
      count(counters.disk_cache_hits);
    } else {
      binary = nvrtc_.compile(shader.name, source, architecture_);
      cache_.store(key, *binary);
    }
    return std::make_unique<Module>(context_, shader, *binary, status_);
  }

  void dispatch(const gpu::Pipeline& pipeline, std::span<const gpu::Binding> bindings,
                std::span<const std::byte> arguments,
                std::array<std::uint32_t, 3> groups) override {
    const auto& kernel = static_cast<const Module&>(pipeline);
    const std::unique_lock lock = lock_for_launch(kernel.uses_status());
    kernel.launch({&pipeline, bindings, arguments, groups});
  }

  void launch_graph(ExecutableHandle graph, bool uses_status) override {
    const std::unique_lock lock = lock_for_launch(uses_status);
    check(api().graph_launch(graph, context_.stream()), "launching a graph");
  }

  void write(Storage& destination, const void* source, std::size_t bytes) override {
    const std::lock_guard lock(mutex_);
    const Context::Current current(context_);
    transfers_.upload(address_of(destination), static_cast<const std::byte*>(source), bytes);
  }

  std::uint32_t read(const Storage& source, std::size_t offset, void* destination,
                     std::size_t bytes) override {
    if (bytes == 0) return wait();
    return with_status([&] {
      transfers_.download(static_cast<std::byte*>(destination), address_of(source) + offset, bytes);
    });
  }

  std::uint32_t wait() override {
    return with_status(
        [&] { check(api().stream_synchronize(context_.stream()), "running queued work"); });
  }

  std::unique_ptr<Fence> fence(const Storage* source, std::size_t offset,
                               std::size_t bytes) override {
    return fences_.queue(status_, bytes > 0 ? address_of(*source) + offset : nullptr, bytes);
  }

 private:
  std::unique_lock<std::mutex> lock_for_launch(bool uses_status) {
    if (!uses_status) return {};
    std::unique_lock lock(mutex_);
    status_may_be_set_ = true;
    return lock;
  }

  // Runs something that waits for all queued work, and fetches the status word in the same wait.
  template <class Finish>
  std::uint32_t with_status(const Finish& finish) {
    constexpr const char* action = "reading the status word";
    const std::lock_guard lock(mutex_);
    const Context::Current current(context_);
    *status_on_host_ = 0;
    if (status_may_be_set_) {
      check(api().copy_to_host(status_on_host_, status_, sizeof(std::uint32_t), context_.stream()),
            action);
    }
    finish();
    status_may_be_set_ = false;
    if (*status_on_host_ != 0) check(api().fill_words(status_, 0, 1, context_.stream()), action);
    return *status_on_host_;
  }

  Context context_;
  int architecture_;
  DeviceProperties properties_;
  gpu::Capabilities capabilities_;
  Nvrtc nvrtc_;
  DiskCache cache_;
  std::string key_prefix_;
  DevicePointer status_ = nullptr;
  Fences fences_;
  std::mutex mutex_;  // Guards all below, and keeps launches from setting a status being cleared.
  Transfers transfers_;
  std::uint32_t* status_on_host_ = nullptr;
  bool status_may_be_set_ = false;
};

}  // namespace

int device_count() {
  int count = 0;
  check(api().device_count(&count), "counting the devices");
  return count;
}

std::unique_ptr<Driver> open_driver(const Context& context) {
  return std::make_unique<CudaDriver>(context);
}

}  // namespace trine::detail::cuda
