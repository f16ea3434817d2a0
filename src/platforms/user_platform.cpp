// A user's back end as a platform whose devices are GPUs to the rest of trine.
#include <algorithm>
#include <utility>

#include "backend/registration.hpp"
#include "core/text.hpp"
#include "cuda/printer.hpp"
#include "gpu/gpu_backend.hpp"
#include "platforms/user_driver.hpp"
#include "trine/error.hpp"
#include "webgpu/printer.hpp"

namespace trine::detail {

namespace {

// CUDA's printer spells a rough division in assembly, and an exact one will always do.
std::string print_without_assembly(const gpu::KernelProgram& kernel,
                                   const gpu::Capabilities& capabilities) {
  gpu::KernelProgram exact = kernel;
  for (scalar::Instruction& instruction : exact.program) {
    if (instruction.opcode == scalar::Opcode::divide) instruction.immediate = 0;
  }
  return cuda::dialect().print(exact, capabilities);
}

// The part of CUDA C++ that docs/extending.md promises. All other maths is trine's own.
constexpr gpu::Dialect plain_cuda{
    .target = {.has = [](scalar::Opcode opcode,
                         scalar::Type) { return opcode == scalar::Opcode::fma; }},
    .has_narrow_access = true,
    .has_pointers = true,
    .print = print_without_assembly};

std::unique_ptr<Backend> open_user_device(Device device, const extension::Backend& backend) {
  try {
    std::unique_ptr<extension::Driver> own;
    extension::Capabilities capabilities;
    call_user(device, "opening", [&] {
      own = backend.open(device.index());
      if (!own) throw DeviceError("the back end gave no driver");
      capabilities = own->capabilities();
    });
    std::unique_ptr<gpu::Driver> driver = adapt_driver(device, std::move(own), capabilities);
    const gpu::Dialect dialect = capabilities.language == extension::KernelLanguage::wgsl
                                     ? webgpu::dialect(driver->capabilities())
                                     : plain_cuda;
    return std::make_unique<gpu::GpuBackend>(device, std::move(driver), dialect);
  } catch (const MemoryError& error) {
    throw DeviceError(error.what());  // So that devices() passes over it.
  }
}

int count_user_devices(const extension::Backend& backend) {
  int count = 1;
  try {
    if (backend.device_count) count = backend.device_count();
  } catch (const std::exception& error) {
    throw DeviceError(error.what());
  } catch (...) {
    throw DeviceError("its back end threw something that is no std::exception");
  }
  if (count < 1) throw DeviceError("its back end found no device");
  return count;
}

bool is_kind(std::string_view name) {
  const auto is_letter = [](char each) { return each >= 'a' && each <= 'z'; };
  return !name.empty() && name.size() <= 32 && is_letter(name[0]) &&
         std::ranges::all_of(name, [&](char each) {
           return is_letter(each) || (each >= '0' && each <= '9') || each == '_';
         });
}

}  // namespace

}  // namespace trine::detail

namespace trine::extension {

void register_backend(const std::string& kind, Backend backend) {
  if (!detail::is_kind(kind)) {
    detail::fail<ValueError>("register_backend", "'", kind,
                             "' cannot name a kind of device; give a lower-case letter, and up to "
                             "31 more letters, digits or underscores");
  }
  if (!backend.open) detail::fail<ValueError>("register_backend", "the back end's open is empty");
  const auto shared = std::make_shared<const Backend>(std::move(backend));
  detail::register_platform(
      kind, [shared] { return detail::count_user_devices(*shared); },
      [shared](Device device) { return detail::open_user_device(device, *shared); });
}

}  // namespace trine::extension
