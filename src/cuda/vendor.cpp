#include "cuda/vendor.hpp"

#include "backend/warning.hpp"
#include "core/text.hpp"
#include "cuda/graphs.hpp"
#include "trine/error.hpp"

namespace trine::detail::cuda {

void Vendor::check(int status, const char* (*describe)(int)) const {
  if (status == success) return;
  require_unbroken_context();
  if (status == out_of_memory) fail<MemoryError>(function, name, " is out of memory");
  fail<DeviceError>(function, name, " failed: ",
                    describe != nullptr ? describe(status) : text_of("status ", status),
                    "; TRINE_VENDOR=off does without it");
}

void Vendor::start(const Context& context, const std::function<int()>& create,
                   const char* (*describe)(int)) const {
  const int status = context.with_room([&] {
    const std::lock_guard lock(stream_capture_mutex());
    return create();
  });
  if (status == success || status == out_of_memory) return check(status);
  throw DeviceError(text_of("it did not start (",
                            describe != nullptr ? describe(status) : text_of("status ", status),
                            "); check that it is for CUDA ", context.newest_usable_toolkit(),
                            " and that the GPU has free memory"));
}

void Vendor::require_toolkit(const Context& context, int toolkit) const {
  const int usable = context.newest_usable_toolkit();
  if (toolkit <= usable) return;
  throw DeviceError(text_of("it is for CUDA ", toolkit, ", which the driver or the GPU lacks; ",
                            "install ", name, " for CUDA ", usable, ", and set CUDA_HOME to it"));
}

void open_or_warn(const Vendor& vendor, const Context& context, const std::function<void()>& open) {
  const Context::Current current(context);
  try {
    open();
  } catch (const DeviceError& error) {
    require_unbroken_context();
    warn(text_of("the portable kernels, which may be slower, stand in for ", vendor.name, ": ",
                 error.what(), '.'));
  }
}

}  // namespace trine::detail::cuda
