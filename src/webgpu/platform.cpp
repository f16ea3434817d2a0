#include "webgpu/platform.hpp"

#include "gpu/gpu_backend.hpp"
#include "webgpu/driver.hpp"
#include "webgpu/printer.hpp"

namespace trine::detail::webgpu {

namespace {

std::unique_ptr<Backend> open(Device device) {
  return std::make_unique<gpu::GpuBackend>(
      device, open_driver(device.index(), profile_from_environment()), dialect());
}

}  // namespace

Platform platform() { return {"webgpu", adapter_count, open}; }

}  // namespace trine::detail::webgpu
