// A compiled kernel that is loaded on a device.
#pragma once

#include <array>
#include <string>

#include "cuda/context.hpp"
#include "gpu/driver.hpp"

namespace trine::detail::cuda {

/// What a kernel's function is called in its binary, which is the name that profilers show.
std::string entry_point(const gpu::Shader& shader);

class Module final : public gpu::Pipeline {
 public:
  /// Throws MemoryError, or DeviceError if the driver refuses the binary.
  Module(const Context& context, const gpu::Shader& shader, const std::string& binary,
         DevicePointer status_word);
  Module(const Module&) = delete;
  Module& operator=(const Module&) = delete;
  ~Module() override;

  bool uses_status() const { return uses_status_; }
  /// Queues it on the context's stream. Throws as KernelCall does.
  void launch(const gpu::Dispatch& dispatch) const;

 private:
  friend class KernelCall;

  Context context_;
  std::string launching_;
  std::uint32_t workgroup_size_;
  std::size_t binding_count_;
  std::size_t argument_bytes_;
  bool uses_status_;
  DevicePointer status_word_;
  ModuleHandle handle_ = nullptr;
  FunctionHandle function_ = nullptr;
};

/// A dispatch of a Module in the driver's terms. It refers to the dispatch's arguments.
class KernelCall {
 public:
  /// Throws DeviceError if the buffers or the arguments do not match the kernel.
  explicit KernelCall(const gpu::Dispatch& dispatch);
  KernelCall(const KernelCall&) = delete;
  KernelCall& operator=(const KernelCall&) = delete;
  ~KernelCall() = default;

  const KernelParameters* get() const { return &call_; }

 private:
  std::array<DevicePointer, gpu::most_bindings + 1> pointers_;
  std::array<void*, gpu::most_bindings + 2> parameters_;
  KernelParameters call_;
};

}  // namespace trine::detail::cuda
