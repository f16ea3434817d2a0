// Items are applied in their own order, except in sums that may pile many of them on one position.
// Those go through totals of their own, in double precision: one float32 would stop growing after
// 2^24 ones, and one total for each position would leave the other threads idle.
#include <algorithm>
#include <array>
#include <bit>
#include <vector>

#include "backend/interruption.hpp"
#include "backend/settings.hpp"
#include "cpu/parallel.hpp"
#include "cpu/routines/routines.hpp"
#include "cpu/routines/scatter_order.hpp"

namespace trine::detail::cpu {

namespace {

// A float32 sum of this many terms is off by at most 2^-16 of the sum of their magnitudes.
constexpr std::int64_t most_plain_terms = 256;
constexpr std::int64_t zero_offset = 0;

std::int64_t size_of(DType dtype) { return static_cast<std::int64_t>(itemsize(dtype)); }

std::int64_t thread_limit() { return settings().thread_count.load(std::memory_order_relaxed); }

// True only if no position occurs more than most_plain_terms times. Positions are counted by a
// hash, in bytes that stay in the cache, which is far quicker than either way of keeping totals.
bool is_spread_out(const BufferView& positions) {
  static_assert(most_plain_terms >= UINT8_MAX);
  constexpr std::uint64_t items_per_counter = 32;
  constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15U;
  const auto count = static_cast<std::uint64_t>(positions.size());
  const auto bits = static_cast<unsigned>(std::bit_width(count / items_per_counter | 1U));
  std::vector<std::uint8_t> tallies(std::size_t{1} << bits);
  bool has_room = true;
  with_positions(positions, [&](const auto* first) {
    has_room = std::all_of(first, first + count, [tally = tallies.data(), bits](auto position) {
      return ++tally[static_cast<std::uint64_t>(position) * golden_ratio >> (64 - bits)] != 0;
    });
  });
  return has_room;
}

// The parts that the items are cut into depend on the shape alone.
std::int64_t table_count(const Scatter& job) {
  constexpr std::int64_t items_per_entry = 16;
  constexpr std::int64_t least_elements = 32768;
  constexpr std::int64_t most_tables = 64;
  return std::min({job.positions.size() / items_per_entry / job.target.shape[1],
                   job.values.size() / least_elements, most_tables});
}

// Adds up all the tables in the first, and that in the target.
void fold_tables(const BufferView& tables, const BufferView& target) {
  const std::int64_t size = target.size();
  const std::int64_t bytes = size_of(tables.dtype);
  const ScatterLoop add = find_scatter_loop(Reduction::sum, tables.dtype);
  const std::int64_t others = tables.shape[0] - 1;
  parallel_for(size, 8 * grain_for(static_cast<double>(others)),
               [&](std::int64_t begin, std::int64_t end) {
                 std::byte* first = tables.address() + begin * bytes;
                 add({{first, &zero_offset, 0, 1},
                      {first + size * bytes, &zero_offset, size, 1},
                      others,
                      1,
                      end - begin});
               });

  const ScatterLoop finish = find_total_loops(target.dtype).finish;
  const std::int64_t extent = target.shape[1];
  const std::int64_t inner = target.shape[2];
  const std::int64_t grain =
      grain_for(4.0 * static_cast<double>(size) / static_cast<double>(extent));
  parallel_for(extent, grain, [&](std::int64_t begin, std::int64_t end) {
    // Each position is a block of the batch, with one item.
    for (std::int64_t block = 0; block < target.shape[0]; ++block) {
      const std::int64_t to = begin * target.strides[1];
      const std::int64_t from = (block * extent + begin) * inner;
      Batch::Side entries = side_of(target, block, 0, &to);
      entries.outer_stride = target.strides[1];
      finish({entries, {tables.address(), &from, inner, 1}, end - begin, 1, inner});
    }
  });
}

// Each part of the items is summed in a table of the target's shape.
void sum_in_tables(Backend& backend, const Scatter& job, std::int64_t parts) {
  const TotalLoops loops = find_total_loops(job.target.dtype);
  const std::int64_t size = job.target.size();
  const BufferView tables = backend.allocate(total_dtype(job.target.dtype), {parts, size});
  const std::int64_t count = job.positions.size();
  parallel_for(parts, 1, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t k = begin; k < end; ++k) {
      Scatter part = job;
      part.target = {tables.storage, tables.dtype, job.target.shape,
                     contiguous_strides(job.target.shape), k * size};
      const std::int64_t first = count * k / parts;
      part.positions.offset += first;
      part.values.offset += first * job.values.strides[1];
      part.positions.shape[0] = part.values.shape[1] = count * (k + 1) / parts - first;
      parallel_for(size, grain_for(0.5), [&](std::int64_t from, std::int64_t to) {
        loops.clear(part.target.address() + from * size_of(tables.dtype), to - from);
      });
      apply_in_order(part, loops.add, parts == 1 ? thread_limit() : 1);
    }
  });
  fold_tables(tables, job.target);
}

// Sorts the items by position, so that each position's can be summed by themselves.
class SortedSums {
 public:
  SortedSums(Backend& backend, const Scatter& job)
      : job_(job),
        loops_(find_total_loops(job.target.dtype)),
        plain_(find_scatter_loop(Reduction::sum, job.target.dtype)),
        count_(job.positions.size()),
        sorted_(backend.allocate(job.positions.dtype, {1, count_})),
        order_(backend.allocate(int64, {1, count_})) {
    BufferView row = sorted_;
    row.storage = job.positions.storage;
    row.offset = job.positions.offset;
    const Uninterrupted uninterrupted;  // The scatter may be writing in place.
    backend.routines().sort({.in = row, .values = sorted_, .positions = order_, .stable = true});
    auto* offsets = reinterpret_cast<std::int64_t*>(order_.address());
    const std::int64_t stride = job.values.strides[1];
    for (std::int64_t k = 0; k < count_ && stride != 1; ++k) offsets[k] *= stride;
  }

  // A thread takes the runs of equal positions that start among its items, in one strip of columns.
  void run() const {
    const std::int64_t strips = ceil_divide(job_.values.shape[2], strip_width);
    const std::int64_t width = job_.values.size() / count_ / strips;
    parallel_for(strips * count_, grain_for(8 + static_cast<double>(width)),
                 [&](std::int64_t begin, std::int64_t end) {
                   with_positions(sorted_, [&](const auto* positions) {
                     for (std::int64_t strip = begin / count_; strip * count_ < end; ++strip) {
                       sum_runs(positions, std::max<std::int64_t>(begin - strip * count_, 0),
                                std::min(end - strip * count_, count_), strip * strip_width);
                     }
                   });
                 });
  }

 private:
  static constexpr std::int64_t strip_width = 512;
  static constexpr std::int64_t batch_length = 2 * most_plain_terms;
  using Offsets = std::array<std::int64_t, batch_length>;

  const std::int64_t* offsets() const {
    return reinterpret_cast<const std::int64_t*>(order_.address());
  }
  std::int64_t width_from(std::int64_t column) const {
    return std::min(strip_width, job_.values.shape[2] - column);
  }

  // Short runs are added as they are, many to a batch.
  template <class Position>
  void sum_runs(const Position* positions, std::int64_t next, std::int64_t end,
                std::int64_t column) const {
    Offsets to;
    std::int64_t waiting = 0;
    const auto flush = [&] {
      plain_({side_of(job_.target, 0, column, to.data()),
              side_of(job_.values, 0, column, offsets() + next - waiting), job_.values.shape[0],
              waiting, width_from(column)});
      waiting = 0;
    };
    while (next > 0 && next < end && positions[next] == positions[next - 1]) ++next;
    while (next < end) {
      std::int64_t length = 1;
      while (next + length < count_ && positions[next + length] == positions[next]) ++length;
      const std::int64_t offset = positions[next] * job_.target.strides[1];
      if (length > most_plain_terms || waiting + length > batch_length) flush();
      if (length > most_plain_terms) {
        sum_long_run(offset, next, length, column);
      } else {
        std::fill_n(to.begin() + waiting, length, offset);
        waiting += length;
      }
      next += length;
    }
    flush();
  }

  void sum_long_run(std::int64_t offset, std::int64_t first, std::int64_t length,
                    std::int64_t column) const {
    static constexpr Offsets zeros{};
    alignas(16) std::array<std::byte, strip_width * itemsize(complex128)> memory;
    const Batch::Side totals{memory.data(), zeros.data(), 0, 1};
    const std::int64_t width = width_from(column);
    for (std::int64_t block = 0; block < job_.values.shape[0]; ++block) {
      loops_.clear(memory.data(), width);
      for (std::int64_t done = 0; done < length; done += batch_length) {
        loops_.add({totals, side_of(job_.values, block, column, offsets() + first + done), 1,
                    std::min(batch_length, length - done), width});
      }
      loops_.finish({side_of(job_.target, block, column, &offset), totals, 1, 1, width});
    }
  }

  const Scatter& job_;
  TotalLoops loops_;
  ScatterLoop plain_;
  std::int64_t count_;
  BufferView sorted_;
  BufferView order_;  // The offsets of the sorted items' values.
};

}  // namespace

void scatter(Backend& backend, const Scatter& job) {
  count(counters.launches);
  const DType dtype = job.target.dtype;
  const bool piles_up = job.reduction == Reduction::sum && job.most_repeats > most_plain_terms;
  const std::int64_t items = job.positions.size();
  if (piles_up && table_count(job) > 1) {
    sum_in_tables(backend, job, table_count(job));
  } else if (!piles_up || total_dtype(dtype) == dtype || is_spread_out(job.positions)) {
    apply_in_order(job, find_scatter_loop(job.reduction, dtype), thread_limit());
  } else if (constexpr std::int64_t elements_per_sorted_item = 16;
             job.target.size() <= elements_per_sorted_item * items) {
    sum_in_tables(backend, job, 1);
  } else {
    SortedSums(backend, job).run();
  }
}

}  // namespace trine::detail::cpu
