// Running work, setting resources and seeing inside.
#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "trine/device.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// Computes the tensors, in shared kernels where they have work in common. On a GPU this starts
/// the work and does not wait for it.
TRINE_API void eval(std::span<const Tensor> tensors);
template <std::same_as<Tensor>... Rest>
void eval(const Tensor& first, const Rest&... rest) {
  eval(std::array<Tensor, 1 + sizeof...(Rest)>{first, rest...});
}

/// Waits for the work started on a device, and throws any error that its kernels found.
TRINE_API void synchronize(Device device);
/// The same for every device in use.
TRINE_API void synchronize();

/// The kernels that eval would run now: what each holds, why it ends there, and its source.
/// Runs nothing.
TRINE_API std::string explain(std::span<const Tensor> tensors);
template <std::same_as<Tensor>... Rest>
std::string explain(const Tensor& first, const Rest&... rest) {
  return explain(std::array<Tensor, 1 + sizeof...(Rest)>{first, rest...});
}

/// Totals over all devices and threads since the program began. Subtract two to see a region.
struct Stats {
  std::int64_t launches = 0;         ///< Kernels and vendor calls run.
  std::int64_t compiles = 0;         ///< Kernels that were not yet in this process's cache.
  std::int64_t disk_cache_hits = 0;  ///< Those of them that were found compiled on disk.
  std::int64_t bytes_allocated = 0;  ///< Asked for, whether or not cached memory served.
  std::int64_t transfers_to_host = 0;
  std::int64_t transfers_from_host = 0;
};
/// The totals so far.
TRINE_API Stats stats();
/// What happened in between.
TRINE_API Stats operator-(const Stats& later, const Stats& earlier);

/// What memory_stats gives. The limit is that of set_memory_limit.
struct MemoryStats {
  std::size_t bytes_in_use = 0;
  std::size_t bytes_cached = 0;  ///< Freed, and kept for reuse.
  std::size_t peak_bytes_in_use = 0;
  std::optional<std::size_t> limit{};
};
/// The memory that trine's allocator holds on a device.
TRINE_API MemoryStats memory_stats(Device device);
/// Makes the peak equal to what is in use now.
TRINE_API void reset_peak_memory(Device device);
/// Bounds the bytes in use plus the bytes cached; std::nullopt lifts the bound. Past it the cache
/// is released, and then allocations throw MemoryError.
TRINE_API void set_memory_limit(Device device, std::optional<std::size_t> bytes);
/// Gives cached memory back to the system, for one device or for all in use.
TRINE_API void release_cached_memory(Device device);
TRINE_API void release_cached_memory();

/// The threads that CPU kernels use: TRINE_THREADS, or by default the cores that the process may
/// run on. Results do not depend on it.
TRINE_API int thread_count();
/// Throws ValueError unless the count is from 1 to 1024.
TRINE_API void set_thread_count(int count);

/// On unless TRINE_FUSION=off. When off, each op runs by itself as it is called.
TRINE_API bool fusion_enabled();
/// Changes that for all threads.
TRINE_API void set_fusion_enabled(bool enabled);

/// On unless TRINE_VENDOR=off. When off, CUDA runs trine's portable kernels in place of cuBLAS,
/// cuBLASLt, cuDNN, cuFFT, cuSOLVER and cuSPARSE.
TRINE_API bool vendor_routines_enabled();
/// Changes that for all threads.
TRINE_API void set_vendor_routines_enabled(bool enabled);

/// Off by default. When on, a vendor's float32 matmul may round its inputs to 10 fraction bits.
TRINE_API bool tf32_enabled();
/// Changes that for all threads.
TRINE_API void set_tf32_enabled(bool enabled);

/// Such as "0.1.0".
TRINE_API const char* version();

}  // namespace trine
