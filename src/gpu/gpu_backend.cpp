#include "gpu/gpu_backend.hpp"

#include <algorithm>
#include <bit>
#include <limits>
#include <utility>

#include "backend/command_log.hpp"
#include "backend/settings.hpp"
#include "backend/undertakings.hpp"
#include "core/text.hpp"
#include "gpu/dispatch_command.hpp"
#include "gpu/lowering/plan_kernel.hpp"
#include "gpu/routines/engine_bits.hpp"
#include "gpu/routines/fft/fft.hpp"
#include "gpu/routines/linalg/routines.hpp"
#include "gpu/routines/routines.hpp"
#include "gpu/routines/sparse/routines.hpp"
#include "gpu/routines/statistics/routines.hpp"
#include "trine/error.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::int64_t max_count = std::numeric_limits<std::int32_t>::max();

Limits limits_of(const Capabilities& capabilities) {
  // Room for the reserved words, a reduction's geometry and its partial results.
  constexpr std::size_t own_argument_bytes = 512;
  Limits limits;
  const std::size_t without_status = capabilities.max_bindings - 1;
  limits.max_buffers = std::min(limits.max_buffers, without_status);
  limits.max_argument_bytes =
      std::min(limits.max_argument_bytes, capabilities.max_argument_bytes - own_argument_bytes);
  limits.largest_allocation = std::min(limits.largest_allocation, capabilities.max_buffer_bytes);
  // A window may start before its lowest element, and its bytes are counted in 32 bits.
  limits.largest_shared_block =
      std::min<std::size_t>(capabilities.max_binding_bytes, std::size_t{1} << 32U) - 1024;
  // Longer ones are not held in registers, and then run no faster than as separate kernels.
  limits.max_row_length = 32768;
  limits.max_column_length = 512;
  return limits;
}

// A view whose offset is a multiple of a pack keeps that property within its window.
std::size_t window_alignment(const Capabilities& capabilities) {
  constexpr std::size_t largest_pack_bytes = 256;
  return std::max(capabilities.binding_alignment, largest_pack_bytes);
}

void require_launchable(std::size_t buffers, std::size_t argument_bytes) {
  if (buffers > most_bindings || argument_bytes > most_argument_bytes) {
    fail<DeviceError>("launch", "a kernel has ", buffers, " buffers and ", argument_bytes,
                      " bytes of arguments, and may have ", most_bindings, " and ",
                      most_argument_bytes);
  }
}

std::uint64_t bits_of(const Scalar& number, Type type) {
  if (type == Type::f64) return std::bit_cast<std::uint64_t>(number.real());
  if (type == Type::f32) return std::bit_cast<std::uint32_t>(static_cast<float>(number.real()));
  return static_cast<std::uint64_t>(number.integer());
}

void write_argument(std::span<std::uint32_t> words, const Parameter& parameter,
                    const Scalar& number) {
  const std::uint64_t bits = bits_of(number, parameter.type);
  const auto low = static_cast<std::uint32_t>(bits);
  if (parameter.is_divisor) {
    if (bits == 0 || bits > max_count) fail<Error>("internal error", "a divisor of ", number);
    std::ranges::copy(divisor_words(low), &words[parameter.word]);
    return;
  }
  words[parameter.word] = low;
  if (bit_width(parameter.type) == 64) {
    words[parameter.word + 1] = static_cast<std::uint32_t>(bits >> 32U);
  }
}

}  // namespace

GpuBackend::GpuBackend(Device device, std::unique_ptr<Driver> driver, const Dialect& dialect)
    : Backend(device, driver->properties(), limits_of(driver->capabilities()), *driver),
      driver_(std::move(driver)),
      machine_{dialect, driver_->capabilities()} {
  machine_.dialect.target.has_64_bits = properties().has_int64 && properties().has_float64;
  routines() = portable_routines(*this);
  routines().engine_bits = make_engine_bits(*this);
  routines().fft = make_fft(*this);
  dense::add_routines(*this);
  add_sparse_routines(*this);
  add_statistics_routines(*this);
}

const CompiledKernel& GpuBackend::kernel(const std::string& name, std::uint32_t group_size,
                                         const std::function<void(KernelBuilder&)>& build) {
  return named_kernels_.get(name, [&] {
    KernelBuilder builder(machine_, group_size);
    build(builder);
    return compile(name, builder.finish());
  });
}

CompiledKernel GpuBackend::compile(const std::string& name, const KernelProgram& program) {
  allocator().require_own();
  undertake(Undertaking::compilation);
  std::vector<Access> bindings;
  for (const Memory& memory : program.memories) {
    if (memory.shared_bytes == 0) bindings.push_back(memory.access);
  }
  const Shader shader{.name = name,
                      .source = machine_.dialect.print(program, capabilities()),
                      .workgroup_size = program.group_size,
                      .bindings = std::move(bindings),
                      .argument_bytes = program.signature.argument_bytes(),
                      .uses_status = program.uses_status};
  count(counters.compiles);
  return {driver_->compile(shader), program.signature, shader.bindings};
}

std::size_t GpuBackend::max_window_bytes() const {
  // A window starts at an aligned byte before its lowest element.
  return capabilities().max_binding_bytes / vector_bytes * vector_bytes -
         window_alignment(capabilities());
}

Window GpuBackend::window(const Storage& storage, DType dtype, std::int64_t offset,
                          Footprint footprint) const {
  const std::size_t size = itemsize(dtype);
  const std::size_t alignment = window_alignment(capabilities());
  const std::size_t start =
      static_cast<std::size_t>(footprint.first) * size / alignment * alignment;
  const std::size_t end =
      round_up<std::size_t>(static_cast<std::size_t>(footprint.last + 1) * size, vector_bytes);
  return {{&storage, start, end - start},
          static_cast<std::uint32_t>(static_cast<std::size_t>(offset) - start / size)};
}

void GpuBackend::launch(const CompiledKernel& kernel, std::int64_t groups,
                        const std::vector<BufferView>& views,
                        const std::vector<Scalar>& arguments) {
  require_launchable(views.size(), 0);
  std::array<Window, most_bindings> windows;
  std::ranges::transform(views, windows.begin(), [&](const BufferView& view) {
    return window(*view.storage, view.dtype, view.offset,
                  footprint(view.shape, view.strides, view.offset));
  });
  dispatch(kernel, groups, {windows.data(), views.size()}, arguments);
}

void GpuBackend::dispatch(const CompiledKernel& kernel, std::int64_t groups,
                          std::span<const Window> windows, std::span<const Scalar> arguments) {
  allocator().require_own();
  const Signature& signature = kernel.signature;
  if (windows.size() != signature.offset_words.size() ||
      arguments.size() != signature.parameters.size() || groups < 1 || groups > max_count) {
    fail<Error>("internal error", "a launch of ", groups, " groups with ", windows.size(),
                " buffers and ", arguments.size(), " arguments, for a kernel with ",
                signature.offset_words.size(), " and ", signature.parameters.size());
  }
  const auto height = ceil_divide<std::int64_t>(groups, capabilities().max_groups[0]);
  const auto width = static_cast<std::uint32_t>(ceil_divide(groups, height));

  require_launchable(windows.size(), signature.argument_bytes());
  std::array<std::uint32_t, most_argument_bytes / 4> room_for_words;
  const std::span words(room_for_words.data(), signature.argument_bytes() / 4);
  std::ranges::fill(words, 0);
  words[group_count_word] = static_cast<std::uint32_t>(groups);
  words[grid_width_word] = width;
  std::array<Binding, most_bindings> room_for_bindings;
  const std::span bindings(room_for_bindings.data(), windows.size());
  for (std::size_t i = 0; i < windows.size(); ++i) {
    bindings[i] = windows[i].binding;
    words[signature.offset_words[i]] = windows[i].origin;
    if (bindings[i].bytes > capabilities().max_binding_bytes) {
      fail<DeviceError>("launch", "a kernel needs ", format_bytes(bindings[i].bytes),
                        " of one array at once, and ", device(), " binds at most ",
                        format_bytes(capabilities().max_binding_bytes));
    }
  }
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    write_argument(words, signature.parameters[i], arguments[i]);
  }
  const std::array<std::uint32_t, 3> grid{width, static_cast<std::uint32_t>(height), 1};
  if (current_recorder == nullptr) {
    driver_->dispatch(*kernel.pipeline, bindings, std::as_bytes(words), grid);
  } else {
    record(kernel, {kernel.pipeline.get(), bindings, std::as_bytes(words), grid});
  }
  count(counters.launches);
}

bool GpuBackend::runs_backwards(std::span<const Window> windows) {
  constexpr std::size_t cache_bytes = std::size_t{32} << 20U;
  std::size_t bytes = 0;
  for (const Window& window : windows) bytes += window.binding.bytes;
  return bytes > cache_bytes && large_dispatches_.fetch_add(1, std::memory_order_relaxed) % 2 == 1;
}

void GpuBackend::record(const CompiledKernel& kernel, const Dispatch& launch) {
  std::vector<Recorder::Use> uses(launch.bindings.size());
  for (std::size_t i = 0; i < uses.size(); ++i) {
    uses[i] = {launch.bindings[i].storage, kernel.accesses[i] == Access::read_write};
  }
  current_recorder->add(
      *this, std::make_unique<DispatchCommand>(*driver_, kernel.pipeline, launch), uses, [&] {
        driver_->dispatch(*launch.pipeline, launch.bindings, launch.arguments, launch.groups);
      });
}

std::unique_ptr<Replay> GpuBackend::prepare_replay(Commands&& commands) {
  return make_batch_replay(*driver_, std::move(commands));
}

std::size_t GpuBackend::place_alignment() const { return window_alignment(capabilities()); }

std::unique_ptr<Kernel> GpuBackend::prepare(const Plan& plan) {
  return make_plan_kernel(*this, plan);
}

void GpuBackend::synchronize() {
  allocator().require_own();
  const std::uint32_t status = driver_->wait();
  throw_faults(status | driver_->held_faults().take(), device());
}

std::unique_ptr<Fence> GpuBackend::fence(const Storage* source, std::size_t offset,
                                         std::size_t bytes) {
  allocator().require_own();
  if (bytes > 0) count(counters.transfers_to_host);
  return driver_->held_faults().added_to(*driver_, driver_->fence(source, offset, bytes));
}

void GpuBackend::write(Storage& destination, const void* source, std::size_t bytes) {
  driver_->write(destination, source, bytes);
}

void GpuBackend::read(const Storage& source, std::size_t offset, void* destination,
                      std::size_t bytes) {
  const std::uint32_t status = driver_->read(source, offset, destination, bytes);
  throw_faults(status | driver_->held_faults().take(), device());
}

}  // namespace trine::detail::gpu
