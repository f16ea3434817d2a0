#include "cpu/platform.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>

#include "backend/settings.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "cpu/kernels.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/blas.hpp"
#include "cpu/routines/blas_buffers.hpp"
#include "cpu/routines/engine_bits.hpp"
#include "cpu/routines/fft/fft.hpp"
#include "cpu/routines/routines.hpp"
#include "cpu/routines/sparse/routines.hpp"
#include "cpu/routines/statistics/routines.hpp"
#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

namespace {

class HostMemory final : public MemorySource {
 public:
  void* acquire(std::size_t bytes) override {
    // Huge pages make first touches and strided walks several times cheaper.
    constexpr std::size_t huge_page = std::size_t{2} << 20U;
    const bool is_large = bytes >= 2 * huge_page;
    void* block = nullptr;
    if (bytes > most_ || posix_memalign(&block, is_large ? huge_page : cache_line, bytes) != 0)
      return nullptr;
#ifdef MADV_HUGEPAGE
    if (is_large) madvise(block, bytes, MADV_HUGEPAGE);
#endif
    return block;
  }

  void release(void* handle, std::size_t /*bytes*/) noexcept override { std::free(handle); }

  static std::size_t installed() {
    return static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES)) *
           static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  }

 private:
  // A system that overcommits would grant more, and kill the process when it is written. The factor
  // leaves room for swap.
  std::size_t most_ = 4 * installed();
};

std::string processor_name() {
  std::ifstream file("/proc/cpuinfo");
  for (std::string line; std::getline(file, line);) {
    const std::size_t colon = line.find(": ");
    if (line.starts_with("model name") && colon != std::string::npos) return line.substr(colon + 2);
  }
  return "CPU";
}

DeviceProperties describe_machine() {
  return {.name = processor_name(),
          .description = text_of(instruction_set(), ", ", describe_blas()),
          .memory_bytes = HostMemory::installed()};
}

void copy(void* destination, const void* source, std::size_t bytes) {
  constexpr std::int64_t grain = 256 << 10;
  parallel_for(static_cast<std::int64_t>(bytes), grain, [&](std::int64_t begin, std::int64_t end) {
    std::memcpy(static_cast<std::byte*>(destination) + begin,
                static_cast<const std::byte*>(source) + begin,
                static_cast<std::size_t>(end - begin));
  });
}

// A block of rows, and what is kept of it between sweeps, should fit in the L2 cache.
constexpr Limits cpu_limits{.largest_shared_block = SIZE_MAX,
                            .max_row_length = 32768,
                            .max_column_length = 256,
                            .max_argument_bytes = SIZE_MAX};

class CpuBackend final : public Backend {
 public:
  CpuBackend(Device device, MemorySource& memory)
      : Backend(device, describe_machine(), cpu_limits, memory) {
    routines() = {.matmul = [this](const Matmul& arguments) { matmul(*this, arguments); },
                  .scan = scan,
                  .compact = [this](const Compact& arguments) { return compact(*this, arguments); },
                  .sort = [this](const Sort& arguments) { sort(*this, arguments); },
                  .select_top = select_top,
                  .scatter = [this](const Scatter& arguments) { scatter(*this, arguments); }};
    routines().fft = [this](const Fft& job) { fft(*this, job); };
    routines().engine_bits = engine_bits;
    add_linalg_routines(*this);
    add_sparse_routines(routines());
    add_statistics_routines(*this);
    routines().linear = [this](const Linear& job) { linear(*this, job); };
    routines().semiring_matmul = [this](const SemiringMatmul& job) { semiring_matmul(*this, job); };
    routines().banded_attention = banded_attention;
    routines().attention_gradients = attention_gradients;
    routines().convolve = [this](const Convolution& arguments) { convolve(*this, arguments); };
    allocator().add_cache(release_blas_buffers_);
  }

  void synchronize() override {}

 private:
  std::unique_ptr<Kernel> prepare(const Plan& plan) override {
    return plan.reduces() ? make_reduce_kernel(plan) : make_map_kernel(plan);
  }

  void write(Storage& destination, const void* source, std::size_t bytes) override {
    copy(destination.handle(), source, bytes);
  }

  void read(const Storage& source, std::size_t offset, void* destination,
            std::size_t bytes) override {
    copy(destination, static_cast<const std::byte*>(source.handle()) + offset, bytes);
  }

  std::shared_ptr<const std::function<void()>> release_blas_buffers_ =
      std::make_shared<const std::function<void()>>(release_blas_buffers);
};

std::unique_ptr<Backend> open_device(Device device) {
  if (const std::string_view limit = environment("TRINE_CPU_LIMIT"); !limit.empty())
    limit_instruction_set(limit);
  return std::make_unique<CpuBackend>(device, lasting([] { return HostMemory(); }));
}

}  // namespace

Platform platform() {
  return {"cpu", [] { return 1; }, open_device};
}

}  // namespace trine::detail::cpu
