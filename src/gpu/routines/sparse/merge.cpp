// The product of two sparse matrices with short rows. Each thread merges the rows of b that one row
// of a names, with a cursor for each in its registers, so no term is stored.
#include <algorithm>
#include <bit>

#include "core/text.hpp"
#include "gpu/routines/linalg/arithmetic.hpp"
#include "gpu/routines/sparse/routines.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t merging_threads = 128;
constexpr std::uint32_t no_column = 0xFFFFFFFF;

// Without a dtype it only counts.
void build_merge(KernelBuilder& builder, std::uint32_t cursors, std::optional<DType> dtype) {
  const Buffer a_starts = builder.input(uint32);
  const Buffer ranges = builder.input(uint32);
  const Buffer b_columns = builder.input(uint32);
  const Buffer columns = builder.output(uint32);
  std::vector<Buffer> filling;
  enum : std::uint8_t { starts, a_values, b_values, values };
  if (dtype) {
    filling = {builder.input(uint32), builder.input(*dtype), builder.input(*dtype),
               builder.output(*dtype)};
  }
  const Value row = builder.global_thread();
  builder.when(row < builder.argument(Type::u32), [&] {
    const Value first = a_starts.load(row).real;
    const Value last = a_starts.load(row + 1U).real;
    const auto column_at = [&](Value position, Value end) {
      const Value exists = position < end;
      return select(exists, b_columns.load(select(exists, position, 0)).real, no_column);
    };
    // Each cursor is a position, its column and its end.
    std::vector<Variable<Values>> each;
    Value lowest = builder.u32(no_column);
    for (std::uint32_t k = 0; k < cursors; ++k) {
      const Value is_used = first + k < last;
      const Value entry = select(is_used, first + k, 0);
      const Value begin = ranges.load(2U * entry).real;
      const Value end = select(is_used, ranges.load(2U * entry + 1U).real, 0);
      const Value column = column_at(begin, end);
      each.emplace_back(Values{begin, column, end});
      lowest = min(lowest, column);
    }
    const Variable next(lowest);
    const Variable place(dtype ? filling[starts].load(row).real : builder.u32(0));
    const auto merge_column = [&] {
      const Value column = next.get();
      const Variable total(dense::constant_of(builder, dtype.value_or(uint32), 0));
      Value later = builder.u32(no_column);
      for (std::uint32_t k = 0; k < cursors; ++k) {
        const Values now = each[k].get();
        builder.when(now[1] == column, [&] {
          if (dtype) {
            total.set(dense::plus_product(total.get(), filling[a_values].load(first + k),
                                          filling[b_values].load(now[0])));
          }
          each[k].set({now[0] + 1U, column_at(now[0] + 1U, now[2]), now[2]});
        });
        later = min(later, each[k].get()[1]);
      }
      if (dtype) {
        columns.store(place.get(), column);
        filling[values].store(place.get(), total.get());
      }
      place.set(place.get() + 1U);
      next.set(later);
    };
    builder.while_loop([&] { return next.get() != no_column; }, merge_column);
    if (!dtype) columns.store(row, place.get());
  });
}

}  // namespace

void merge_rows(GpuBackend& backend, const SparseProduct& job) {
  const std::uint32_t cursors = std::bit_ceil(std::max<std::uint32_t>(job.longest_row, 8));
  const auto dtype = job.values.storage ? std::optional(job.values.dtype) : std::nullopt;
  const CompiledKernel& kernel = backend.kernel(
      text_of("sparse_merge_", cursors, '_', dtype ? text_of(*dtype) : "count"), merging_threads,
      [&](KernelBuilder& builder) { build_merge(builder, cursors, dtype); });
  std::vector<BufferView> views{job.a.starts, job.ranges, job.b.indices};
  if (dtype) {
    views.insert(views.end(), {job.indices, job.starts, job.a.values, job.b.values, job.values});
  } else {
    views.push_back(job.lengths);
  }
  const std::int64_t rows = job.a.starts.size() - 1;
  backend.launch(kernel, ceil_divide<std::int64_t>(rows, merging_threads), views, {rows});
}

}  // namespace trine::detail::gpu
