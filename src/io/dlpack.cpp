// Converting to and from DLPack's structures.
#include <dlpack/dlpack.h>

#include <algorithm>
#include <span>
#include <type_traits>
#include <utility>

#include "core/text.hpp"
#include "ops/foreign.hpp"
#include "trine/error.hpp"
#include "trine/interop.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr std::string_view importing = "from_dlpack";

DLDataType describe(DType dtype) {
  DLDataTypeCode code = kDLFloat;
  if (is_integer(dtype)) code = is_signed_integer(dtype) ? kDLInt : kDLUInt;
  if (is_complex(dtype)) code = kDLComplex;
  if (dtype == bool_) code = kDLBool;
  if (dtype == bfloat16) code = kDLBfloat;
  if (dtype == float8_e4m3) code = kDLFloat8_e4m3fn;
  if (dtype == float8_e5m2) code = kDLFloat8_e5m2;
  return {static_cast<std::uint8_t>(code), static_cast<std::uint8_t>(8 * itemsize(dtype)), 1};
}

DType dtype_from(DLDataType given) {
  for (const DType dtype : all_dtypes) {
    const DLDataType own = describe(dtype);
    if (own.code == given.code && own.bits == given.bits && given.lanes == 1) return dtype;
  }
  fail<TypeError>(importing, "there is no dtype for type code ", given.code, " with ", given.bits,
                  " bits and ", given.lanes, " lanes");
}

Device device_from(DLDevice given) {
  switch (given.device_type) {
    case kDLCPU:
    case kDLCUDAHost: return {};
    case kDLCUDA:
    case kDLCUDAManaged: return "cuda:" + std::to_string(given.device_id);
    default:
      fail<DeviceError>(importing, "device type ", static_cast<int>(given.device_type),
                        " is neither the CPU nor CUDA");
  }
}

template <class Managed>
Managed* manage(ExportedMemory memory) {
  struct Holder {
    ExportedMemory memory;
    Managed managed{};
  };
  auto* holder = new Holder{std::move(memory)};
  ExportedMemory& held = holder->memory;
  Managed& managed = holder->managed;
  managed.dl_tensor = {.data = held.data.get(),
                       .device = {held.device.is_cpu() ? kDLCPU : kDLCUDA, held.device.index()},
                       .ndim = static_cast<std::int32_t>(held.shape.size()),
                       .dtype = describe(held.dtype),
                       .shape = held.shape.data(),
                       .strides = held.strides.data(),
                       .byte_offset = 0};
  managed.manager_ctx = holder;
  managed.deleter = [](Managed* self) { delete static_cast<Holder*>(self->manager_ctx); };
  if constexpr (std::is_same_v<Managed, DLManagedTensorVersioned>) {
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = held.is_writable ? 0 : DLPACK_FLAG_BITMASK_READ_ONLY;
  }
  return &managed;
}

template <class Managed>
Tensor take_over(Managed* managed, bool is_writable) {
  const DLTensor& source = managed->dl_tensor;
  if (source.ndim < 0 || source.ndim > max_ndim || (source.ndim > 0 && source.shape == nullptr)) {
    fail<ValueError>(importing, "there is no shape of ", source.ndim, " axes");
  }
  const auto ndim = static_cast<std::size_t>(source.ndim);
  ForeignMemory memory{nullptr, dtype_from(source.dtype), std::span(source.shape, ndim)};
  if (source.data != nullptr)
    memory.data = static_cast<std::byte*>(source.data) + source.byte_offset;
  if (source.strides != nullptr) memory.strides = std::span(source.strides, ndim);
  return adopt_on(importing, device_from(source.device), memory, is_writable, [managed] {
    if (managed->deleter != nullptr) managed->deleter(managed);
  });
}

void require_pointer(const void* managed) {
  if (managed == nullptr) fail<ValueError>(importing, "the pointer is null");
}

}  // namespace

DLManagedTensorVersioned* to_dlpack(ExportedMemory memory) {
  return manage<DLManagedTensorVersioned>(std::move(memory));
}

DLManagedTensor* to_legacy_dlpack(ExportedMemory memory) {
  return manage<DLManagedTensor>(std::move(memory));
}

Tensor from_dlpack(DLManagedTensorVersioned* managed) {
  require_pointer(managed);
  if (managed->version.major != DLPACK_MAJOR_VERSION) {
    fail<ValueError>(importing, "DLPack ", managed->version.major, " is not version ",
                     DLPACK_MAJOR_VERSION);
  }
  return take_over(managed, (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0);
}

Tensor from_dlpack(DLManagedTensor* managed) {
  require_pointer(managed);
  return take_over(managed, true);
}

}  // namespace trine
