// Real values alone are turned into integer codes, sorted and turned back. Every other sort orders
// positions.
#include <algorithm>
#include <atomic>
#include <numeric>

#include "backend/settings.hpp"
#include "cpu/loops/key_loops.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/routines.hpp"
#include "cpu/routines/sorting/integers.hpp"
#include "cpu/routines/sorting/rows.hpp"

namespace trine::detail::cpu {

namespace {

constexpr double cycles_per_element = 10;

// Codes sort the zeros and the NaNs by their bits. This puts them back in the order they came in.
template <class Bits>
void restore_ties(std::span<Bits> sorted, const std::byte* in, const KeyRule& rule) {
  const auto key_of = [&](Bits bits) { return rule.key(bits); };
  for (const std::uint64_t key : {rule.key(0), rule.nan}) {
    const auto ties = std::ranges::equal_range(sorted, key, {}, key_of);
    if (ties.empty() || ties.front() == ties.back()) continue;
    std::uint64_t position = 0;
    for (auto next = ties.begin(); next != ties.end(); ++position) {
      *next = bits_at<Bits>(in, position);
      next += key_of(*next) == key ? 1 : 0;
    }
  }
}

template <class Bits>
void sort_values(Backend& backend, const Sort& job, std::int64_t begin, std::int64_t end,
                 int threads) {
  using Code = std::conditional_t<sizeof(Bits) == 8, std::uint64_t, std::uint32_t>;
  const KeyRule rule = key_rule(job);
  const KeyLoops loops = find_key_loops(sizeof(Bits));
  const std::int64_t length = job.in.shape[1];
  // Short rows are converted several at a time, while they stay in the first cache.
  const std::int64_t batch =
      std::min(ceil_divide<std::int64_t>(2048, length), end - begin) * length;
  const BufferView spare =
      std::is_same_v<Bits, Code> ? BufferView{} : backend.allocate(uint32, {batch});
  for (std::int64_t start = begin * length; start < end * length; start += batch) {
    const std::int64_t count = std::min(batch, end * length - start);
    const std::byte* const in = job.in.address() + start * sizeof(Bits);
    std::byte* const out = job.values.address() + start * sizeof(Bits);
    auto* const codes = reinterpret_cast<Code*>(spare.storage ? spare.address() : out);
    std::atomic<bool> may_have_lost_order = false;
    parallel_for(count, row_grain, [&](std::int64_t from, std::int64_t to) {
      if (loops.encode(codes + from, in + from * sizeof(Bits), to - from, rule)) {
        may_have_lost_order.store(true, std::memory_order_relaxed);
      }
    });
    for (std::int64_t first = 0; first < count; first += length) {
      sort_integers(std::span<Code>(codes + first, length), threads);
    }
    parallel_for(count, row_grain, [&](std::int64_t from, std::int64_t to) {
      loops.decode(out + from * sizeof(Bits), codes + from, to - from, rule);
    });
    if (!job.stable || !may_have_lost_order) continue;
    for (std::int64_t first = 0; first < count; first += length) {
      restore_ties(std::span<Bits>(reinterpret_cast<Bits*>(out) + first, length),
                   in + first * sizeof(Bits), rule);
    }
  }
}

void sort_positions(Backend& backend, const Sort& job, std::int64_t begin, std::int64_t end,
                    int threads) {
  const KeyRule rule = key_rule(job);
  const std::int64_t length = job.in.shape[1];
  const BufferView memory = backend.allocate(uint64, {length});
  auto* const positions = reinterpret_cast<std::uint64_t*>(memory.address());
  for (std::int64_t index = begin; index < end; ++index) {
    parallel_for(length, row_grain, [=](std::int64_t from, std::int64_t to) {
      std::iota(positions + from, positions + to, from);
    });
    const Row row(job.in, index, rule);
    row.order({positions, positions + length}, threads);
    row.write(positions, job.values, job.positions);
  }
}

}  // namespace

void sort(Backend& backend, const Sort& job) {
  count(counters.launches);
  const bool needs_positions = job.positions.storage || is_complex(job.in.dtype);
  share_rows(
      job.in.shape, cycles_per_element, [&](std::int64_t begin, std::int64_t end, int threads) {
        if (needs_positions) return sort_positions(backend, job, begin, end, threads);
        visit_bits(itemsize(job.in.dtype),
                   [&]<class Bits>(Bits) { sort_values<Bits>(backend, job, begin, end, threads); });
      });
}

}  // namespace trine::detail::cpu
