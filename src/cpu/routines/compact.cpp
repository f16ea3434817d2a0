// Counts each chunk's kept elements, and then copies the chunks side by side.
#include <numeric>
#include <vector>

#include "backend/settings.hpp"
#include "cpu/loops/routine_loops.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/routines.hpp"

namespace trine::detail::cpu {

BufferView compact(Backend& backend, const Compact& compact) {
  count(counters.launches);
  constexpr std::int64_t chunk = 16384;
  const DType dtype = compact.values.dtype;
  const Compactor compactor = find_compactor(itemsize(dtype));
  const auto* mask = reinterpret_cast<const std::uint8_t*>(compact.mask.address());
  const std::int64_t length = compact.values.shape[0];
  const std::int64_t chunks = ceil_divide(length, chunk);

  std::vector<std::int64_t> starts(static_cast<std::size_t>(chunks) + 1);
  parallel_for(chunks, grain_for(chunk / 16.0), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      starts[i + 1] = compactor.count(mask + i * chunk, std::min(chunk, length - i * chunk));
    }
  });
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  if (starts.back() == 0) return {nullptr, dtype, {0}, {1}};

  BufferView out = backend.allocate(dtype, {starts.back()});
  const auto size = static_cast<std::int64_t>(itemsize(dtype));
  parallel_for(chunks, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t i = begin; i < end; ++i) {
      std::byte* place = out.address() + starts[i] * size;
      const std::int64_t kept = starts[i + 1] - starts[i];
      if (compact.values.storage == nullptr) {
        find_position_lister(dtype)(place, i * chunk, mask + i * chunk, kept);
      } else {
        compactor.copy(place, compact.values.address() + i * chunk * size, mask + i * chunk, kept);
      }
    }
  });
  return out;
}

}  // namespace trine::detail::cpu
