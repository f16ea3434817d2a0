#include "cuda/platform.hpp"

#include "backend/settings.hpp"
#include "cuda/cublaslt.hpp"
#include "cuda/driver.hpp"
#include "cuda/printer.hpp"
#include "gpu/gpu_backend.hpp"

namespace trine::detail::cuda {

namespace {

// A GPU back end whose routines try the vendor's libraries first.
class CudaBackend final : public gpu::GpuBackend {
 public:
  CudaBackend(Device device, const Context& context)
      : GpuBackend(device, open_driver(context), dialect()), cublaslt_(context, *this) {
    routines().matmul = [this, portable = routines().matmul](const Matmul& product) {
      if (!settings().vendor_routines || !cublaslt_.try_matmul(product)) portable(product);
    };
  }

 private:
  CublasLt cublaslt_;
};

std::unique_ptr<Backend> open(Device device) {
  return std::make_unique<CudaBackend>(device, Context(device.index()));
}

}  // namespace

Platform platform() { return {"cuda", device_count, open}; }

}  // namespace trine::detail::cuda
