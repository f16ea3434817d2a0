// What a GPU API must provide. Everything above this is shared by CUDA and WebGPU.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/allocator.hpp"
#include "backend/fence.hpp"
#include "gpu/held_faults.hpp"
#include "trine/device.hpp"

namespace trine::detail::gpu {

/// No device's Capabilities::max_bindings and max_argument_bytes are above these.
inline constexpr std::uint32_t most_bindings = 64;
inline constexpr std::uint32_t most_argument_bytes = 4096;

struct Capabilities {
  std::uint32_t max_workgroup_size = 256;
  std::uint32_t max_shared_bytes = 16384;
  std::array<std::uint32_t, 3> max_groups{65535, 65535, 65535};
  /// The storage buffers that one shader may bind, the status word included.
  std::uint32_t max_bindings = 8;
  std::uint32_t max_argument_bytes = 4096;
  /// Arguments of at most this many bytes go in push constants; 0 if the device has none.
  std::uint32_t max_push_constant_bytes = 0;
  std::size_t max_binding_bytes = std::size_t{128} << 20U;
  std::size_t max_buffer_bytes = std::size_t{256} << 20U;
  /// What Binding::offset must be a multiple of; at least 16.
  std::size_t binding_alignment = 256;
  /// The width of a subgroup, or 0 if subgroup operations are missing or the width can vary.
  std::uint32_t subgroup_size = 0;
  /// For WGSL: whether the compiler is NVIDIA's own, which neither splits nor reorders an fma, and
  /// whose exp2 is within 2 ulp.
  bool has_nvidia_arithmetic = false;
};

enum class Access : std::uint8_t { read, read_write };

/// A printed kernel, whose entry point is named `trine_kernel`.
///
/// CUDA: the parameters are one pointer for each binding, then the status word's pointer if it is
/// used, then the arguments as one struct by value if there are any. Shared memory is static.
///
/// WGSL: storage buffer i is at group 0, binding i, and the status word follows them if it is used.
/// The arguments, if any, are a push constant if they fit max_push_constant_bytes, and otherwise a
/// uniform at group 1, binding 0.
struct Shader {
  std::string name;  ///< For error messages.
  std::string source;
  std::uint32_t workgroup_size = 256;  ///< Along x; y and z are 1.
  std::vector<Access> bindings;
  std::uint32_t argument_bytes = 0;  ///< A multiple of 16.
  bool uses_status = false;          ///< Whether it ORs scalar::Fault bits into the status word.
};

/// A range of a block. Only CUDA may be given one block as both read and read_write in a dispatch.
struct Binding {
  const Storage* storage = nullptr;
  std::size_t offset = 0;
  std::size_t bytes = 0;  ///< A positive multiple of 16, within the block's padding.
};

/// A compiled shader. It may be destroyed while its work is queued.
class Pipeline {
 public:
  virtual ~Pipeline() = default;
};

/// The arguments of Driver::dispatch.
struct Dispatch {
  const Pipeline* pipeline = nullptr;
  std::span<const Binding> bindings;
  std::span<const std::byte> arguments;
  std::array<std::uint32_t, 3> groups{};
};

/// One GPU with one in-order queue. Every function may be called from any thread, compiles run
/// side by side, and failures throw DeviceError.
class Driver : public MemorySource {
 public:
  virtual const DeviceProperties& properties() const = 0;
  virtual const Capabilities& capabilities() const = 0;

  virtual std::unique_ptr<Pipeline> compile(const Shader& shader) = 0;
  /// Queues a launch that sees all that earlier ones wrote.
  virtual void dispatch(const Pipeline& pipeline, std::span<const Binding> bindings,
                        std::span<const std::byte> arguments,
                        std::array<std::uint32_t, 3> groups) = 0;
  /// Queues the launches in order, in one submission if the API has such a thing, and starts them.
  virtual void dispatch_together(std::span<const Dispatch> launches) {
    for (const Dispatch& one : launches) {
      dispatch(*one.pipeline, one.bindings, one.arguments, one.groups);
    }
  }

  /// Fills a block from its start, in queue order; its padding may change too.
  virtual void write(Storage& destination, const void* source, std::size_t bytes) = 0;
  /// Waits for queued work and copies any range of bytes. Returns the status word, and clears it.
  virtual std::uint32_t read(const Storage& source, std::size_t offset, void* destination,
                             std::size_t bytes) = 0;
  /// Waits for queued work. Returns the status word, and clears it.
  virtual std::uint32_t wait() = 0;
  /// As Queueing::fence. By default it waits, as read does.
  virtual std::unique_ptr<Fence> fence(const Storage* source, std::size_t offset,
                                       std::size_t bytes);

  HeldFaults& held_faults() { return held_faults_; }

 private:
  HeldFaults held_faults_;
};

}  // namespace trine::detail::gpu
