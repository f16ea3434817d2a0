// The part of the CUDA driver API that trine uses, declared here so that building needs no toolkit.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "core/dynamic_library.hpp"

namespace trine::detail::cuda {

using Result = int;
inline constexpr Result success = 0;
inline constexpr Result out_of_memory = 2;
inline constexpr Result stub_library = 34;
inline constexpr Result device_unavailable = 46;
inline constexpr Result no_device = 100;
inline constexpr Result not_ready = 600;
inline constexpr Result driver_mismatch = 803;
/// After one of these, all further work in the process fails with it.
inline constexpr std::array sticky_results{214, 220, 226, 700, 702, 710, 714, 715,
                                           716, 717, 718, 719, 721, 810, 911};

using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using GraphHandle = struct OpaqueGraph*;
using NodeHandle = struct OpaqueNode*;
using ExecutableHandle = struct OpaqueExecutable*;
/// cuda.h has a 64-bit integer, which is passed in the same way.
using DevicePointer = void*;
static_assert(sizeof(DevicePointer) == sizeof(std::uint64_t));

// NOLINTNEXTLINE(performance-enum-size): the driver takes an int.
enum class Attribute : int {
  max_threads_per_block = 1,
  max_grid_x = 5,
  max_grid_y = 6,
  max_grid_z = 7,
  max_shared_bytes_per_block = 8,
  warp_size = 10,
  capability_major = 75,
  capability_minor = 76,
};

inline constexpr unsigned stream_non_blocking = 1;
inline constexpr unsigned event_disable_timing = 2;
inline constexpr int capture_relaxed = 2;

/// CUDA_KERNEL_NODE_PARAMS_v2.
struct KernelParameters {
  FunctionHandle function = nullptr;
  std::array<unsigned, 3> grid{};
  std::array<unsigned, 3> block{};
  unsigned shared_bytes = 0;
  void** parameters = nullptr;
  void** extra = nullptr;
  void* kernel = nullptr;
  ContextHandle context = nullptr;
};

struct Api {
  /// Throws DeviceError if a function is missing.
  static Api of(const DynamicLibrary& library);

  Result (*init)(unsigned flags);
  Result (*driver_version)(int* version);
  Result (*error_name)(Result result, const char** name);
  Result (*error_string)(Result result, const char** text);

  Result (*device_count)(int* count);
  Result (*device_get)(int* device, int ordinal);
  Result (*device_name)(char* name, int length, int device);
  Result (*device_attribute)(int* value, Attribute attribute, int device);
  Result (*device_uuid)(std::array<std::uint8_t, 16>* uuid, int device);
  Result (*device_memory)(std::size_t* bytes, int device);

  Result (*primary_context_retain)(ContextHandle* context, int device);
  Result (*context_push)(ContextHandle context);
  Result (*context_pop)(ContextHandle* context);
  Result (*context_synchronize)();

  Result (*stream_create)(StreamHandle* stream, unsigned flags);
  Result (*stream_destroy)(StreamHandle stream);
  Result (*stream_synchronize)(StreamHandle stream);
  Result (*stream_query)(StreamHandle stream);
  Result (*stream_wait_event)(StreamHandle stream, EventHandle event, unsigned flags);
  Result (*event_create)(EventHandle* event, unsigned flags);
  Result (*event_destroy)(EventHandle event);
  Result (*event_record)(EventHandle event, StreamHandle stream);
  Result (*event_query)(EventHandle event);
  Result (*event_synchronize)(EventHandle event);

  Result (*allocate)(DevicePointer* pointer, std::size_t bytes);
  Result (*free)(DevicePointer pointer);
  Result (*allocate_pinned)(void** pointer, std::size_t bytes, unsigned flags);
  Result (*free_pinned)(void* pointer);
  Result (*copy_to_device)(DevicePointer to, const void* from, std::size_t bytes, StreamHandle);
  Result (*copy_to_host)(void* to, DevicePointer from, std::size_t bytes, StreamHandle);
  Result (*fill_words)(DevicePointer to, unsigned value, std::size_t count, StreamHandle);

  Result (*module_load)(ModuleHandle* module, const void* image);
  Result (*module_unload)(ModuleHandle module);
  Result (*module_function)(FunctionHandle* function, ModuleHandle module, const char* name);
  Result (*launch)(FunctionHandle function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
                   unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                   StreamHandle stream, void** parameters, void** extra);

  Result (*begin_capture)(StreamHandle stream, int mode);
  Result (*end_capture)(StreamHandle stream, GraphHandle* graph);
  Result (*graph_create)(GraphHandle* graph, unsigned flags);
  Result (*graph_destroy)(GraphHandle graph);
  Result (*add_kernel_node)(NodeHandle* node, GraphHandle graph, const NodeHandle* awaited,
                            std::size_t awaited_count, const KernelParameters* kernel);
  Result (*add_child_node)(NodeHandle* node, GraphHandle graph, const NodeHandle* awaited,
                           std::size_t awaited_count, GraphHandle child);
  Result (*graph_instantiate)(ExecutableHandle* executable, GraphHandle graph, std::uint64_t flags);
  Result (*set_kernel_node)(ExecutableHandle, NodeHandle node, const KernelParameters* kernel);
  Result (*set_child_node)(ExecutableHandle executable, NodeHandle node, GraphHandle child);
  Result (*graph_launch)(ExecutableHandle executable, StreamHandle stream);
  Result (*executable_destroy)(ExecutableHandle executable);
};

/// Opens and initialises the driver at first use. Throws DeviceError, with the remedy, if it is
/// missing or too old or finds no GPU.
const Api& api();

/// The newest CUDA version that the driver runs, as 1000 * major + 10 * minor.
int driver_version();

/// Throws MemoryError or DeviceError, beginning with `action`, unless the result is success.
void check(Result result, std::string_view action);
/// The same while a device is being opened, when any failure is a DeviceError.
void check_opening(Result result, std::string_view action);
/// Throws DeviceError if a sticky error has ended the current context.
void require_unbroken_context();

}  // namespace trine::detail::cuda
