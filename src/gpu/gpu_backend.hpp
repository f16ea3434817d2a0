// The back end of any GPU: a Driver, the Dialect that it compiles, and the kernels made for it.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "backend/backend.hpp"
#include "gpu/driver.hpp"
#include "gpu/kernel_builder.hpp"
#include "gpu/once_cache.hpp"
#include "trine/scalar.hpp"

namespace trine::detail::gpu {

struct CompiledKernel {
  std::shared_ptr<Pipeline> pipeline;  ///< Recordings share it.
  Signature signature;
  std::vector<Access> accesses{};  ///< One for each buffer.
};

/// The part of a block that a kernel sees as one Buffer.
struct Window {
  Binding binding;
  std::uint32_t origin = 0;  ///< The elements between the binding's start and element 0.
};

class GpuBackend : public Backend, public Queueing {
 public:
  /// Has the portable routines.
  GpuBackend(Device device, std::unique_ptr<Driver> driver, const Dialect& dialect);

  Driver& driver() { return *driver_; }
  const Machine& machine() const { return machine_; }
  const Capabilities& capabilities() const { return machine_.capabilities; }

  /// The kernel of that name, which `build` records the first time that it is asked for. The name
  /// must tell apart everything that `build` depends on, such as dtypes.
  const CompiledKernel& kernel(const std::string& name, std::uint32_t group_size,
                               const std::function<void(KernelBuilder&)>& build);

  /// Queues from 1 to 2^31 - 1 groups. Each view is bound over its footprint, and each argument is
  /// converted to its declared type, integers wrapping. Throws DeviceError if a view is too wide
  /// to be bound.
  void launch(const CompiledKernel& kernel, std::int64_t groups,
              const std::vector<BufferView>& views, const std::vector<Scalar>& arguments = {});
  /// The most bytes from a view's lowest element to the end of its highest that can be bound.
  std::size_t max_window_bytes() const;

  // The steps beneath kernel and launch, for callers with a cache of their own.
  CompiledKernel compile(const std::string& name, const KernelProgram& program);
  /// `offset` and `footprint` count elements of `dtype`.
  Window window(const Storage& storage, DType dtype, std::int64_t offset,
                Footprint footprint) const;
  void dispatch(const CompiledKernel& kernel, std::int64_t groups, std::span<const Window> windows,
                std::span<const Scalar> arguments);
  /// Whether a dispatch that is free to choose should take its groups from the last to the first.
  /// Large ones take turns, so that each begins with what the one before left in the cache.
  bool runs_backwards(std::span<const Window> windows);

  void synchronize() override;
  std::unique_ptr<Fence> fence(const Storage* source, std::size_t offset,
                               std::size_t bytes) override;
  std::unique_ptr<Replay> prepare_replay(std::vector<std::unique_ptr<Command>>&& commands) override;
  std::size_t place_alignment() const override;

 protected:
  std::unique_ptr<Kernel> prepare(const Plan& plan) override;
  void write(Storage& destination, const void* source, std::size_t bytes) override;
  void read(const Storage& source, std::size_t offset, void* destination,
            std::size_t bytes) override;

 private:
  void record(const CompiledKernel& kernel, const Dispatch& launch);

  std::unique_ptr<Driver> driver_;
  Machine machine_;
  OnceCache<CompiledKernel> named_kernels_;
  std::atomic<std::uint32_t> large_dispatches_ = 0;
};

}  // namespace trine::detail::gpu
