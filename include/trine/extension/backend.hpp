// Adding a kind of device. Its driver gives memory, transfers and a way to run kernels; trine hands
// it every fused op and every routine as the source of a kernel.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "trine/device.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::extension {

/// docs/extending.md tells what a kernel in each may use, and how it takes its buffers.
enum class KernelLanguage : std::uint8_t {
  cuda_cpp,  ///< With no headers, no assembly and no warp functions.
  wgsl,
};

/// The defaults are WebGPU's. For the first four numbers they are also the least that will do.
struct Capabilities {
  KernelLanguage language = KernelLanguage::cuda_cpp;
  std::uint32_t max_group_size = 256;                    ///< The threads of a group.
  std::uint32_t max_groups = 65535;                      ///< Along each axis of a launch.
  std::uint32_t max_shared_bytes = 16384;                ///< The memory that a group shares.
  std::uint32_t max_buffers = 8;                         ///< For one kernel.
  std::size_t max_buffer_bytes = std::size_t{1} << 27U;  ///< Of one Buffer. At least 1 MiB.
  std::size_t max_block_bytes = std::size_t{1} << 28U;   ///< Of one block. No fewer than those.
};

/// A range of bytes on a device.
struct Buffer {
  void* block = nullptr;  ///< From Driver::allocate.
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

/// What a kernel may do to a buffer.
enum class Access : std::uint8_t { read, read_write };

/// A kernel, as a driver is given it to compile.
struct KernelSource {
  std::string name;              ///< For messages. It may repeat, and change between versions.
  std::string text;              ///< Its entry point is `trine_kernel`.
  std::uint32_t group_size = 0;  ///< Along x; y and z are 1.
  std::vector<Access> buffers;
  std::size_t argument_bytes = 0;  ///< A positive multiple of 16.
};

/// What it refers to is valid until Kernel::launch returns.
struct Launch {
  /// Each starts at a multiple of 256 bytes in its block, and holds a multiple of 16.
  std::span<const Buffer> buffers;
  std::span<const std::byte> arguments;
  std::array<std::uint32_t, 3> groups{};
};

/// A compiled kernel. It may be destroyed on any thread, and while its work is queued.
class TRINE_API Kernel {
 public:
  virtual ~Kernel() = default;
  /// Queues it, or runs it.
  virtual void launch(const Launch& launch) = 0;
};

/// One device, whose launches and transfers take effect in the order of their calls. It lives until
/// the process ends.
///
/// `compile` may run on several threads at once, beside any other call. The rest, Kernel::launch
/// included, are called one at a time, from any thread. None may use trine's tensors or devices, or
/// call fork, which waits for trine's work; posix_spawn is safe. What they throw reaches the user
/// as a DeviceError that names the device, or as MemoryError if it is that or std::bad_alloc.
class TRINE_API Driver {
 public:
  virtual ~Driver() = default;

  // Each of these two is called once.
  virtual DeviceProperties properties() const = 0;
  virtual Capabilities capabilities() const = 0;

  /// The handle of a new block, which need not be an address; null if the device is full. `bytes`
  /// is a positive multiple of 64. trine keeps freed blocks for reuse.
  virtual void* allocate(std::size_t bytes) = 0;
  /// Frees a block, which queued work may still use.
  virtual void release(void* block, std::size_t bytes) noexcept = 0;

  /// Copies from the host, whose memory is free again on return. The range starts its block, and
  /// may have any length; the bytes up to the next multiple of 16 may change too.
  virtual void write(const Buffer& destination, const void* source) = 0;
  /// Waits for queued work, and copies to the host. The range may have any offset and length.
  virtual void read(const Buffer& source, void* destination) = 0;
  /// Waits for queued work.
  virtual void synchronize() = 0;

  /// Throws, with the reason, if the device cannot run the kernel.
  virtual std::unique_ptr<Kernel> compile(const KernelSource& source) = 0;
};

/// A kind of device. Neither function is called until one of its devices is asked for, and neither
/// may use trine's tensors or devices. Each throws, with the reason and the remedy, if it fails.
struct Backend {
  /// The driver of the device with that index. It is asked again only if the device failed to open.
  std::function<std::unique_ptr<Driver>(int index)> open;
  /// Called once. If it is empty, there is one device.
  std::function<int()> device_count{};
};

/// Makes `kind`, and "kind:1" and so on, the names of devices, until the process ends. Throws
/// ValueError if it is taken, or is not a lower-case letter and up to 31 more, digits or
/// underscores, and if `open` is empty.
TRINE_API void register_backend(const std::string& kind, Backend backend);

/// Opens a shared library for good, and calls its trine_register_backend unless that has run. A
/// name with no slash is a file in the current folder if there is one, and else the system's loader
/// looks for it. Throws DeviceError if it does not load, lacks that function or was built with the
/// headers of another version of trine, and what the function throws.
TRINE_API void load_backend(const std::string& path);

// For routines of a back end's own, on contiguous tensors that are not empty, or else these throw
// ValueError. They evaluate x, and throw DeviceError unless its device is a registered one. The
// range is x's until x is changed or destroyed. They throw CaptureError inside a capture.

/// Where x's elements lie. They must not be written.
TRINE_API Buffer buffer_of(const Tensor& x);
/// The same in memory that x alone has. Write it before you compute anything from x.
TRINE_API Buffer writable_buffer_of(Tensor& x);

}  // namespace trine::extension

/// What a library for load_backend defines. It calls register_backend and replace_routine.
extern "C" TRINE_API void trine_register_backend();

/// The version of these headers. Each library that includes them exports it, for load_backend.
// It is weak, and not inline, so that it is emitted though nothing calls it.
// NOLINTNEXTLINE(misc-definitions-in-headers)
extern "C" TRINE_API __attribute__((weak)) const char* trine_header_version() { return "0.1.0"; }
