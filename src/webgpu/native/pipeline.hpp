// Compiling shaders, and binding buffers to them.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "webgpu/native/context.hpp"

namespace trine::detail::webgpu {

struct ComputePipeline final : gpu::Pipeline {
  std::string name;
  Owned<WGPUComputePipeline> handle;
  WGPUBindGroupLayout layout = nullptr;  ///< Shared by all pipelines with the same bindings.
  std::vector<gpu::Access> bindings;     ///< Without the status word.
  std::uint32_t argument_bytes = 0;
  bool uses_push_constants = false;
  bool uses_status = false;
};

/// May be used by several threads at once.
class Compiler {
 public:
  explicit Compiler(const Context& context);

  /// Throws DeviceError, with the compiler's message, for a bad shader.
  std::unique_ptr<ComputePipeline> compile(const gpu::Shader& shader);

  /// The layout of group 1: one uniform buffer at a dynamic offset.
  WGPUBindGroupLayout argument_layout() const { return argument_layout_.get(); }

 private:
  WGPUBindGroupLayout storage_layout(const gpu::Shader& shader);
  Owned<WGPUPipelineLayout> pipeline_layout(const ComputePipeline& pipeline) const;

  const Context& context_;
  Owned<WGPUBindGroupLayout> argument_layout_;
  std::mutex mutex_;
  std::map<std::vector<gpu::Access>, Owned<WGPUBindGroupLayout>> storage_layouts_;
};

struct BufferRange {
  WGPUBuffer buffer = nullptr;
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  friend auto operator<=>(const BufferRange&, const BufferRange&) = default;
};

/// Throws DeviceError if the ranges do not suit the layout or the device.
Owned<WGPUBindGroup> create_bind_group(const Context& context, WGPUBindGroupLayout layout,
                                       std::span<const BufferRange> ranges);

/// Bind groups by what they bind. A loop gets the same pooled buffers on each turn, and making a
/// bind group takes nearly as long as the rest of a launch.
class BindGroupCache {
 public:
  /// Valid until the next call. Throws as create_bind_group does.
  WGPUBindGroup get(const Context& context, WGPUBindGroupLayout layout,
                    std::span<const BufferRange> ranges);
  /// Drops the groups that would keep the buffer alive.
  void forget(WGPUBuffer buffer) noexcept;

 private:
  using Key = std::pair<WGPUBindGroupLayout, std::vector<BufferRange>>;

  Key key_;  // Kept so that a look-up allocates nothing.
  std::map<Key, Owned<WGPUBindGroup>> groups_;
};

}  // namespace trine::detail::webgpu
