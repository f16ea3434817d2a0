#include "backend/backend.hpp"

#include <utility>
#include <vector>

#include "backend/settings.hpp"
#include "core/text.hpp"
#include "scalar/program.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

constexpr std::size_t max_cached_kernels = 4096;

}  // namespace

Backend::Backend(Device device, DeviceProperties properties, Limits limits, MemorySource& memory)
    : device_(device),
      properties_(std::move(properties)),
      limits_(limits),
      allocator_(memory, device, limits.largest_allocation) {}

bool Backend::supports(DType dtype) const {
  if (real_dtype(dtype) == float64) return properties_.has_float64;
  return (dtype != int64 && dtype != uint64) || properties_.has_int64;
}

BufferView Backend::allocate(DType dtype, const Shape& shape) {
  const auto size = static_cast<std::size_t>(element_count(shape));
  return {allocator_.allocate(size * itemsize(dtype)), dtype, shape, contiguous_strides(shape)};
}

void Backend::upload(Storage& destination, const void* source, std::size_t bytes) {
  if (!device_.is_cpu()) count(counters.transfers_from_host);
  write(destination, source, bytes);
}

void Backend::download(const Storage& source, std::size_t offset, void* destination,
                       std::size_t bytes) {
  if (!device_.is_cpu()) count(counters.transfers_to_host);
  read(source, offset, destination, bytes);
}

std::shared_ptr<Kernel> Backend::kernel(const Plan& plan) {
  std::vector<std::shared_ptr<Kernel>> evicted;  // Destroyed after the lock is released.
  std::unique_lock lock(kernels_mutex_);
  auto found = kernels_.find(plan);
  if (found == kernels_.end()) {
    lock.unlock();
    CachedKernel fresh{.kernel = prepare(plan)};
    lock.lock();
    if (kernels_.size() >= max_cached_kernels) {
      // Uses are numbered one by one, so at most half of the kernels are newer than this.
      const std::uint64_t oldest_kept = uses_ - max_cached_kernels / 2;
      std::erase_if(kernels_, [&](const auto& entry) {
        if (entry.second.last_use <= oldest_kept) evicted.push_back(entry.second.kernel);
        return entry.second.last_use <= oldest_kept;
      });
    }
    found = kernels_.try_emplace(plan, std::move(fresh)).first;
  }
  found->second.last_use = ++uses_;
  return found->second.kernel;
}

void Backend::run(const std::shared_ptr<Kernel>& kernel, const Launch& launch) {
  kernel->run(launch);
}

void throw_faults(std::uint32_t status, Device device) {
  if (status == 0) return;
  if ((status & static_cast<std::uint32_t>(scalar::Fault::index_out_of_range)) != 0) {
    fail<IndexError>("index", "an index was out of range in earlier work on ", device,
                     "; run it on the CPU to see which");
  }
  fail<ValueError>("pow", "an integer was raised to a negative integer power in earlier work on ",
                   device, "; convert it to a float first");
}

}  // namespace trine::detail
