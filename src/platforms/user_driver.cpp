#include "platforms/user_driver.hpp"

#include <algorithm>
#include <bit>
#include <mutex>
#include <new>
#include <utility>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

constexpr std::size_t status_block_bytes = 64;
constexpr std::size_t status_buffer_bytes = 16;

gpu::Capabilities own_capabilities(Device device, const extension::Capabilities& given) {
  const auto require = [device](const char* name, std::size_t value, std::size_t least) {
    if (value >= least) return;
    fail<DeviceError>(to_string(device), "its driver's ", name, " is ", value,
                      ", and trine needs at least ", least);
  };
  const extension::Capabilities least;
  require("max_group_size", given.max_group_size, least.max_group_size);
  require("max_groups", given.max_groups, least.max_groups);
  require("max_shared_bytes", given.max_shared_bytes, least.max_shared_bytes);
  require("max_buffers", given.max_buffers, least.max_buffers);
  require("max_buffer_bytes", given.max_buffer_bytes, std::size_t{1} << 20U);
  require("max_block_bytes", given.max_block_bytes, given.max_buffer_bytes);

  // No kernel has been made for more than a built-in device offers.
  const bool is_wgsl = given.language == extension::KernelLanguage::wgsl;
  const std::size_t most_bytes = std::size_t{1} << (is_wgsl ? 31U : 62U);
  gpu::Capabilities own;
  own.max_workgroup_size = std::bit_floor(std::min(given.max_group_size, 1024U));
  own.max_groups.fill(std::min<std::uint32_t>(given.max_groups, INT32_MAX));
  own.max_shared_bytes = std::min(given.max_shared_bytes, 48U << 10U);
  own.max_bindings = std::min(given.max_buffers, gpu::most_bindings);
  // In CUDA's language the buffers' addresses take their share of 4 KiB.
  if (!is_wgsl) own.max_argument_bytes -= gpu::most_bindings * sizeof(void*);
  own.max_binding_bytes = std::min(given.max_buffer_bytes, most_bytes) / 16 * 16;
  own.max_buffer_bytes = std::min(given.max_block_bytes, most_bytes) / 64 * 64;
  return own;
}

struct UserPipeline final : gpu::Pipeline {
  std::unique_ptr<extension::Kernel> kernel;
  std::string launching;
  bool uses_status = false;
};

class UserDriver final : public gpu::Driver {
 public:
  UserDriver(Device device, std::unique_ptr<extension::Driver> driver,
             const extension::Capabilities& capabilities)
      : device_(device),
        driver_(std::move(driver)),
        capabilities_(own_capabilities(device, capabilities)) {
    call_user(device_, "opening", [&] { properties_ = driver_->properties(); });
    status_ = acquire(status_block_bytes);
    if (status_ == nullptr) fail<DeviceError>(to_string(device_), "it has no free memory");
    clear_status();
  }

  const DeviceProperties& properties() const override { return properties_; }
  const gpu::Capabilities& capabilities() const override { return capabilities_; }

  void* acquire(std::size_t bytes) override {
    const std::lock_guard lock(mutex_);
    void* block = nullptr;
    try {
      call_user(device_, "allocating", [&] { block = driver_->allocate(bytes); });
    } catch (const MemoryError&) {
      return nullptr;  // The allocator frees its cache, and asks again.
    }
    return block;
  }

  void release(void* handle, std::size_t bytes) noexcept override {
    const std::lock_guard lock(mutex_);
    driver_->release(handle, bytes);
  }

  std::unique_ptr<gpu::Pipeline> compile(const gpu::Shader& shader) override {
    extension::KernelSource source{
        shader.name, shader.source, shader.workgroup_size, {}, shader.argument_bytes};
    for (const gpu::Access access : shader.bindings) {
      source.buffers.push_back(access == gpu::Access::read ? extension::Access::read
                                                           : extension::Access::read_write);
    }
    if (shader.uses_status) source.buffers.push_back(extension::Access::read_write);
    auto pipeline = std::make_unique<UserPipeline>();
    call_user(device_, text_of("compiling ", shader.name), [&] {
      pipeline->kernel = driver_->compile(source);
      if (!pipeline->kernel) throw DeviceError("the driver gave no kernel");
    });
    pipeline->launching = text_of("launching ", shader.name);
    pipeline->uses_status = shader.uses_status;
    return pipeline;
  }

  void dispatch(const gpu::Pipeline& pipeline, std::span<const gpu::Binding> bindings,
                std::span<const std::byte> arguments,
                std::array<std::uint32_t, 3> groups) override {
    const auto& compiled = static_cast<const UserPipeline&>(pipeline);
    const std::lock_guard lock(mutex_);
    buffers_.clear();
    for (const gpu::Binding& binding : bindings) {
      buffers_.push_back({binding.storage->handle(), binding.offset, binding.bytes});
    }
    if (compiled.uses_status) buffers_.push_back({status_, 0, status_buffer_bytes});
    status_may_be_set_ |= compiled.uses_status;
    const extension::Launch launch{buffers_, arguments, groups};
    call_user(device_, compiled.launching, [&] { compiled.kernel->launch(launch); });
  }

  void write(Storage& destination, const void* source, std::size_t bytes) override {
    if (bytes == 0) return;
    const extension::Buffer range{destination.handle(), 0, bytes};
    const std::lock_guard lock(mutex_);
    call_user(device_, "writing", [&] { driver_->write(range, source); });
  }

  std::uint32_t read(const Storage& source, std::size_t offset, void* destination,
                     std::size_t bytes) override {
    if (bytes == 0) return wait();
    const extension::Buffer range{source.handle(), offset, bytes};
    const std::lock_guard lock(mutex_);
    call_user(device_, "reading", [&] { driver_->read(range, destination); });
    return take_status();
  }

  std::uint32_t wait() override {
    const std::lock_guard lock(mutex_);
    call_user(device_, "waiting", [&] { driver_->synchronize(); });
    return take_status();
  }

 private:
  void clear_status() {
    const std::array<std::byte, status_buffer_bytes> zeros{};
    call_user(device_, "writing",
              [&] { driver_->write({status_, 0, zeros.size()}, zeros.data()); });
  }

  std::uint32_t take_status() {
    std::uint32_t status = 0;
    if (!status_may_be_set_) return status;
    call_user(device_, "reading", [&] { driver_->read({status_, 0, sizeof(status)}, &status); });
    if (status != 0) clear_status();
    status_may_be_set_ = false;
    return status;
  }

  Device device_;
  std::unique_ptr<extension::Driver> driver_;
  DeviceProperties properties_;
  gpu::Capabilities capabilities_;
  void* status_ = nullptr;
  std::mutex mutex_;  // Guards all below, and the driver but for its compile.
  std::vector<extension::Buffer> buffers_;
  bool status_may_be_set_ = false;
};

}  // namespace

void call_user(Device device, std::string_view action, const std::function<void()>& call) {
  try {
    call();
  } catch (const MemoryError& error) {
    fail<MemoryError>(to_string(device), action, " failed: ", error.what());
  } catch (const std::bad_alloc&) {
    fail<MemoryError>(to_string(device), action, " ran out of memory");
  } catch (const std::exception& error) {
    fail<DeviceError>(to_string(device), action, " failed: ", error.what());
  } catch (...) {
    fail<DeviceError>(to_string(device), action, " threw something that is no std::exception");
  }
}

std::unique_ptr<gpu::Driver> adapt_driver(Device device, std::unique_ptr<extension::Driver> driver,
                                          const extension::Capabilities& capabilities) {
  return std::make_unique<UserDriver>(device, std::move(driver), capabilities);
}

}  // namespace trine::detail
