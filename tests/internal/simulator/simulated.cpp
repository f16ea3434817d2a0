#include "internal/simulator/simulated.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <utility>

#include "backend/registration.hpp"
#include "core/text.hpp"
#include "gpu/gpu_backend.hpp"
#include "internal/simulator/interpreter.hpp"

namespace trine::test {

namespace {

namespace gpu = detail::gpu;

// A kernel's source is only the ticket under which its program waits to be compiled.
class WaitingPrograms {
 public:
  static std::string put(const gpu::KernelProgram& kernel, const gpu::Capabilities& /*limits*/) {
    const std::scoped_lock lock(mutex);
    return programs.emplace(std::to_string(tickets++), kernel).first->first;
  }

  static gpu::KernelProgram take(const std::string& ticket) {
    const std::scoped_lock lock(mutex);
    return std::move(programs.extract(ticket).mapped());
  }

 private:
  static inline std::mutex mutex;
  static inline std::map<std::string, gpu::KernelProgram> programs;
  static inline int tickets = 0;
};

struct SimulatedPipeline final : gpu::Pipeline {
  std::string name;
  gpu::KernelProgram kernel;
};

// For one thread at a time, but for compile.
class SimulatedDriver final : public gpu::Driver {
 public:
  SimulatedDriver(const gpu::Capabilities& limits, bool has_64_bits) : limits_(limits) {
    properties_.name = "simulated";
    properties_.is_gpu = true;
    properties_.has_float64 = properties_.has_int64 = has_64_bits;
  }

  const DeviceProperties& properties() const override { return properties_; }
  const gpu::Capabilities& capabilities() const override { return limits_; }

  // New memory is NaN, so that a kernel which counts on zeros shows.
  void* acquire(std::size_t bytes) override {
    return std::memset(new std::byte[bytes], 0xFF, bytes);
  }
  void release(void* handle, std::size_t /*bytes*/) noexcept override {
    delete[] static_cast<std::byte*>(handle);
  }

  std::unique_ptr<gpu::Pipeline> compile(const gpu::Shader& shader) override {
    auto pipeline = std::make_unique<SimulatedPipeline>();
    pipeline->name = shader.name;
    pipeline->kernel = WaitingPrograms::take(shader.source);
    return pipeline;
  }

  void dispatch(const gpu::Pipeline& pipeline, std::span<const gpu::Binding> bindings,
                std::span<const std::byte> arguments,
                std::array<std::uint32_t, 3> groups) override {
    const auto& compiled = static_cast<const SimulatedPipeline&>(pipeline);
    try {
      status_ |= interpret(compiled.kernel, {&pipeline, bindings, arguments, groups},
                           limits_.subgroup_size);
    } catch (const std::logic_error& error) {
      throw std::logic_error(detail::text_of(compiled.name, ": ", error.what()));
    }
  }

  void write(detail::Storage& destination, const void* source, std::size_t bytes) override {
    std::copy_n(static_cast<const std::byte*>(source), bytes,
                static_cast<std::byte*>(destination.handle()));
  }
  std::uint32_t read(const detail::Storage& source, std::size_t offset, void* destination,
                     std::size_t bytes) override {
    std::copy_n(static_cast<const std::byte*>(source.handle()) + offset, bytes,
                static_cast<std::byte*>(destination));
    return wait();
  }
  std::uint32_t wait() override { return std::exchange(status_, 0); }

 private:
  DeviceProperties properties_;
  gpu::Capabilities limits_;
  std::uint32_t status_ = 0;
};

Device add_device(const std::string& kind, const gpu::Capabilities& limits, bool is_like_cuda) {
  const gpu::Dialect dialect{
      .target = {.has = [](detail::scalar::Opcode, detail::scalar::Type) { return false; }},
      .has_narrow_access = is_like_cuda,
      .has_pointers = is_like_cuda,
      .largest_sure_group = limits.max_workgroup_size,
      .print = WaitingPrograms::put};
  detail::register_platform(
      kind, [] { return 1; },
      [=](Device device) {
        return std::make_unique<gpu::GpuBackend>(
            device, std::make_unique<SimulatedDriver>(limits, is_like_cuda), dialect);
      });
  return {kind};
}

}  // namespace

std::vector<Device> simulated_devices() {
  constexpr gpu::Capabilities hopper{.max_workgroup_size = 1024,
                                     .max_shared_bytes = 49152,
                                     .max_groups = {0x7FFFFFFF, 65535, 65535},
                                     .max_bindings = 64,
                                     .binding_alignment = 16,
                                     .subgroup_size = 32};
  // So few groups to an axis that most grids are folded, and bindings that a test can exceed.
  constexpr gpu::Capabilities baseline{.max_groups = {7, 65535, 65535},
                                       .max_binding_bytes = 1U << 20U};
  static const std::vector<Device> both{add_device("hopper", hopper, true),
                                        add_device("baseline", baseline, false)};
  return both;
}

}  // namespace trine::test
