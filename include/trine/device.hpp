// Naming and listing devices.
#pragma once

#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>
#include <vector>

#include "trine/dtype.hpp"
#include "trine/export.hpp"

namespace trine {

namespace detail {
struct DeviceAccess;
}

/// Where a tensor lives: "cpu", "cuda", "cuda:1", "webgpu" and so on. A malformed name throws
/// ValueError here; a device that the machine lacks throws DeviceError when it is first used.
class TRINE_API Device {
 public:
  /// The CPU.
  constexpr Device() = default;
  /// The device of that name. Without an index it is the first of its kind.
  Device(std::string_view name);
  Device(const char* name) : Device(std::string_view(name != nullptr ? name : "")) {}
  Device(const std::string& name) : Device(std::string_view(name)) {}

  /// "cpu", "cuda", "webgpu", or the kind of a registered back end.
  std::string_view kind() const;
  /// Which one of that kind, from 0.
  int index() const { return index_; }
  /// Whether the kind is "cpu".
  bool is_cpu() const { return platform_ == 0; }

  friend bool operator==(const Device& a, const Device& b) = default;

 private:
  friend struct detail::DeviceAccess;
  alignas(2) std::uint8_t platform_ = 0;  // Aligned so that an atomic Device needs no lock.
  std::uint8_t index_ = 0;
};

/// "cpu", or the kind and the index, as in "cuda:0".
TRINE_API std::string to_string(Device device);
/// Writes what to_string gives.
TRINE_API std::ostream& operator<<(std::ostream& stream, Device device);

/// What `properties` tells of a device.
struct DeviceProperties {
  std::string name;              ///< The hardware, such as "NVIDIA H100 80GB HBM3".
  std::string description;       ///< The driver, instruction set or libraries in use.
  std::size_t memory_bytes = 0;  ///< 0 where the driver does not tell.
  bool is_gpu = false;           ///< False for the CPU and for software WebGPU adapters.
  bool has_float64 = true;       ///< Also decides complex128.
  bool has_int64 = true;         ///< Also decides uint64.
};

/// Every usable device, the CPU first.
TRINE_API std::vector<Device> devices();
/// Throws DeviceError, with the reason, if the machine lacks the device.
TRINE_API DeviceProperties properties(Device device);
/// Whether the device can hold tensors of the dtype.
TRINE_API bool supports(Device device, DType dtype);

/// A CUDA device if there is one, else a hardware WebGPU adapter, else the CPU.
TRINE_API Device best_device();
/// Where new tensors go unless told otherwise: TRINE_DEVICE, or the CPU.
TRINE_API Device default_device();
/// Changes that for all threads. Throws as `properties` does.
TRINE_API void set_default_device(Device device);

}  // namespace trine
