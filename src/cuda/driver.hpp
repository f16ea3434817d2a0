// NVIDIA GPUs as GPU drivers.
#pragma once

#include <memory>

#include "cuda/context.hpp"
#include "gpu/driver.hpp"

namespace trine::detail::cuda {

class Driver : public gpu::Driver {
 public:
  /// Queues a graph. `uses_status` tells whether any of its kernels does. The context must be
  /// current.
  virtual void launch_graph(ExecutableHandle graph, bool uses_status) = 0;
};

/// The number of GPUs. Throws DeviceError, with the remedy, if there are none.
int device_count();

/// A driver that queues its work on the context's stream. Throws DeviceError if there is no NVRTC
/// for the GPU, and ValueError if the disk cache's settings make no sense.
std::unique_ptr<Driver> open_driver(const Context& context);

}  // namespace trine::detail::cuda
