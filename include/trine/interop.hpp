// Sharing memory with other libraries and with your own kernels, with no copy, on the CPU and CUDA.
// WebGPU memory has no address, so there these throw DeviceError. See also adopt and Borrow.
#pragma once

#include <memory>
#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

// From <dlpack/dlpack.h>.
struct DLManagedTensor;
struct DLManagedTensorVersioned;

namespace trine {

/// A cudaStream_t of the device's primary context.
using CudaStream = void*;

/// The stream that all of trine's work on a CUDA device runs on. Work that you queue there needs no
/// other ordering.
TRINE_API CudaStream cuda_stream(Device device);
/// Makes trine's later work on a CUDA device wait for what is now queued on `stream`.
TRINE_API void wait_for_stream(Device device, CudaStream stream);

/// A tensor's elements where they lie. On CUDA, dropping the last copy waits for the device.
struct ExportedMemory {
  std::shared_ptr<void> data;  ///< The element whose indices are all 0; null if there is none.
  DType dtype = float64;
  Shape shape{};
  Strides strides{};  ///< In elements; any sign, or zero.
  Device device{};
  bool is_writable = false;
};

/// A snapshot of x that must not be written. On CUDA it is ready in the order of trine's stream
/// and, if one is given, of `stream`.
TRINE_API ExportedMemory export_memory(const Tensor& x, std::optional<CudaStream> stream = {});
/// Memory that x alone has, so that writing it changes x and no earlier result. Later results are
/// lazy, so call eval on them before you write again. x keeps the memory through indexed writes to
/// a part of it, and leaves it when it is assigned to as a whole.
TRINE_API ExportedMemory export_writable(Tensor& x, std::optional<CudaStream> stream = {});

/// The memory as a DLPack tensor, whose deleter the receiver must call.
TRINE_API DLManagedTensorVersioned* to_dlpack(ExportedMemory memory);
/// The same in the form before DLPack 1.0, which cannot say that memory is read-only.
TRINE_API DLManagedTensor* to_legacy_dlpack(ExportedMemory memory);

/// A tensor that takes over a DLPack tensor, and writes to it in place unless it is read-only.
/// Results are lazy, so call eval on them before the producer changes the memory; on CUDA, see
/// wait_for_stream. Throws TypeError for a dtype, DeviceError for a device and ValueError for a
/// version or layout that trine lacks; the DLPack tensor is then still the caller's.
TRINE_API Tensor from_dlpack(DLManagedTensorVersioned* managed);
TRINE_API Tensor from_dlpack(DLManagedTensor* managed);

}  // namespace trine
