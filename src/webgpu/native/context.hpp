// An open adapter: its device, its limits and its errors.
#pragma once

#include <atomic>
#include <optional>
#include <string>
#include <string_view>

#include "gpu/driver.hpp"
#include "webgpu/driver.hpp"
#include "webgpu/native/api.hpp"
#include "webgpu/native/signal.hpp"

namespace trine::detail::webgpu {

/// Catches the first error that wgpu-native reports on this thread during its life.
///
/// WebGPU's own error scopes belong to the device, so threads would catch each other's errors.
/// wgpu-native reports an error from within the call that caused it, which makes this possible.
class ErrorScope {
 public:
  ErrorScope();
  ErrorScope(const ErrorScope&) = delete;
  ErrorScope& operator=(const ErrorScope&) = delete;
  ~ErrorScope();

  bool failed() const { return message_.has_value(); }
  bool is_out_of_memory() const { return is_out_of_memory_; }
  /// Throws DeviceError, beginning with `action`, if there was an error.
  void check(std::string_view action) const;

  /// Hands an error to this thread's innermost scope.
  static void report(bool is_out_of_memory, WGPUStringView message);

 private:
  ErrorScope* outer_;
  std::optional<std::string> message_;
  bool is_out_of_memory_ = false;
};

class Context {
 public:
  /// Throws DeviceError if the adapter refuses.
  Context(int adapter, Profile profile);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  WGPUDevice device() const { return device_.get(); }
  const DeviceProperties& properties() const { return properties_; }
  /// Without the subgroup size, which only a kernel can tell.
  const gpu::Capabilities& capabilities() const { return capabilities_; }
  /// Whether the device has subgroup operations, at one width for all kernels.
  bool has_fixed_subgroups() const { return has_fixed_subgroups_; }

  /// Throws DeviceError if the device is known to be lost.
  void check_alive() const;
  /// Asks the driver what has finished and delivers the answers, for all devices. Then as
  /// check_alive. Submitting to a lost device would abort.
  void poll() const;
  /// Throws DeviceError if the device is lost first.
  void wait_for(const Signal& signal) const;
  /// Asks for the start of a buffer to be mapped, once the submitted work that uses it is done.
  Signal start_mapping(WGPUBuffer buffer, WGPUMapMode mode, std::size_t bytes) const;
  /// Throws DeviceError unless the buffer is then mapped.
  void wait_for_mapping(const Signal& mapped) const;

  /// Null if the device is out of memory. Throws DeviceError for other failures.
  Owned<WGPUBuffer> try_create_buffer(std::size_t bytes, WGPUBufferUsage usage) const;
  /// Throws MemoryError if the device is out of memory.
  Owned<WGPUBuffer> create_buffer(std::size_t bytes, WGPUBufferUsage usage) const;

 private:
  void request_device(WGPUAdapter adapter, std::span<const WGPUFeatureName> features,
                      const WGPULimits& limits);

  void look_for_loss() const noexcept;

  std::atomic<bool> is_lost_{false};
  Owned<WGPUDevice> device_;
  DeviceProperties properties_;
  gpu::Capabilities capabilities_;
  bool has_fixed_subgroups_ = false;
};

}  // namespace trine::detail::webgpu
