// Sparse times dense. A group takes one tile of the merge path, so all have as much to do, however
// long or short the rows. It writes the rows that end in its tile, and what it has of the next one
// as a carry. A second launch adds the carries to their rows, in a fixed order.
#include <algorithm>
#include <bit>

#include "core/text.hpp"
#include "gpu/collectives.hpp"
#include "gpu/routines/linalg/arithmetic.hpp"
#include "gpu/routines/sparse/routines.hpp"
#include "gpu/routines/views.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t tile_threads = 128;
constexpr auto tile_items = static_cast<std::uint32_t>(sparse_tile);
// It is odd, so that threads which walk their runs meet in no bank of shared memory.
constexpr std::uint32_t entries_each = tile_items / tile_threads;
static_assert(entries_each * tile_threads == tile_items && entries_each % 2 == 1);
// From this width on, threads lie side by side across the columns.
constexpr std::int64_t least_wide = 8;

Element zero_term(KernelBuilder& builder, DType dtype) {
  return scalar::identity(builder, Reduction::sum, dtype).value;
}

// Declares a kernel's buffers and arguments, and finds its group's share.
struct PathTile {
  PathTile(KernelBuilder& builder, const SparseMatmul& job)
      : has_dense(job.dense.storage != nullptr),
        starts(builder.input(job.starts.dtype)),
        values(builder.input(job.out.dtype)),
        out(builder.output(job.out.dtype)),
        carries(builder.output(job.out.dtype)),
        width(builder.argument(Type::u32)) {
    const Buffer tile_rows = builder.input(job.tile_rows.dtype);
    if (has_dense) {
      indices = builder.input(job.starts.dtype);
      dense = builder.input(job.out.dtype);
    }
    const Divisor::Result place = builder.divisor().divide(builder.group());
    const Value first_tile = builder.argument(Type::u32);
    const Value last_tile = builder.argument(Type::u32);
    const Value last_items = builder.argument(Type::u32);
    const Value window_start = builder.argument(Type::u32);
    number = first_tile + place.quotient;
    strip = place.remainder;
    first_row = load_position(tile_rows, number);
    rows = load_position(tile_rows, number + 1U) - first_row;
    entries = select(number == last_tile, last_items, tile_items) - rows;
    first_entry = number * tile_items - first_row;
    origin = first_entry - window_start;
  }

  // Where the tile's part of one of its rows begins and ends, among its entries. Row `rows` is the
  // one that goes on in the next tile, if any.
  Value row_begin(Value row) const {
    return select(row == 0U, 0U, load_position(starts, first_row + row) - first_entry);
  }
  Value row_end(Value row) const {
    const Value next = load_position(starts, first_row + min(row + 1U, rows));
    return select(row == rows, entries, next - first_entry);
  }

  bool has_dense;
  Buffer starts;
  Buffer values;
  Buffer out;
  Buffer carries;
  Value width;
  Buffer indices;
  Buffer dense;
  Value number;
  Value strip;  ///< Which of the groups that share the tile this is.
  Value first_row;
  Value rows;  ///< Those that end in the tile.
  Value entries;
  Value first_entry;
  Value origin;  ///< Of its entries, in `values` and `indices`.
};

// Turns the terms into running sums that begin anew after each marked one. A thread takes a run of
// neighbours, whose marks are the bits of its word.
void sum_between_marks(KernelBuilder& builder, const Buffer& terms, Value marks) {
  const Element zero = zero_term(builder, terms.dtype());
  const Value first = builder.thread() * entries_each;
  Elements sums;
  Element open = zero;
  for (std::uint32_t i = 0; i < entries_each; ++i) {
    sums.push_back(dense::sum(open, terms.load(first + i)));
    open = choose((marks & (1U << i)) != 0U, zero, sums.back());
  }
  // An accumulator's position serves to tell whether a run has a mark.
  const Scanned<Accumulator> before = group_scan(
      builder, Accumulator{open, marks}, Accumulator{zero, builder.u32(0)},
      [](const Accumulator& a, const Accumulator& b) {
        return Accumulator{choose(b.position != 0U, b.value, dense::sum(a.value, b.value)),
                           a.position | b.position};
      });
  for (std::uint32_t i = 0; i < entries_each; ++i) {
    const Value is_cut_off = (marks & ((1U << i) - 1)) != 0U;
    terms.store(first + i,
                choose(is_cut_off, sums[i], dense::sum(before.exclusive.value, sums[i])));
  }
}

// A group takes one column. Neighbouring threads read neighbouring entries, and write neighbouring
// rows.
void build_column_product(KernelBuilder& builder, const SparseMatmul& job) {
  const PathTile tile(builder, job);
  const Buffer terms = builder.shared(job.out.dtype, tile_items);
  const Buffer marks = builder.shared(uint32, tile_threads);
  const Value thread = builder.thread();

  // Loads past the tile's end repeat its last entry, so that all can be under way at once. Such
  // terms come after every sum that is used.
  const Value last = max(tile.origin + tile.entries, 1U) - 1U;
  Elements loaded;
  for (std::uint32_t i = 0; i < entries_each; ++i) {
    const Value entry = min(tile.origin + thread + i * tile_threads, last);
    loaded.push_back(tile.values.load(entry));
    if (!tile.has_dense) continue;
    const Value place = load_position(tile.indices, entry) * tile.width + tile.strip;
    loaded.back() = dense::product(loaded.back(), tile.dense.load(place));
  }
  marks.store(thread, builder.u32(0));
  builder.barrier();
  builder.for_loop(thread, tile.rows, builder.u32(tile_threads), [&](Value row) {
    const Value end = tile.row_end(row);
    builder.when(end != tile.row_begin(row), [&] {
      const Value entry = end - 1U;
      marks.atomic(Atomic::bit_or, entry / entries_each, 1U << (entry % entries_each));
    });
  });
  for (std::uint32_t i = 0; i < entries_each; ++i)
    terms.store(thread + i * tile_threads, loaded[i]);
  builder.barrier();
  sum_between_marks(builder, terms, marks.load(thread).real);
  builder.barrier();

  builder.for_loop(thread, tile.rows + 1U, builder.u32(tile_threads), [&](Value row) {
    const Value end = tile.row_end(row);
    const Element total = choose(end == tile.row_begin(row), zero_term(builder, job.out.dtype),
                                 terms.load(max(end, 1U) - 1U));
    builder.when(
        row < tile.rows,
        [&] { tile.out.store((tile.first_row + row) * tile.width + tile.strip, total); },
        [&] { tile.carries.store(tile.number * tile.width + tile.strip, total); });
  });
}

// `across` threads take a pack of `lanes` columns each, and such teams take the rows in turn.
void build_wide_product(KernelBuilder& builder, const SparseMatmul& job, std::uint32_t across,
                        std::uint32_t lanes) {
  const PathTile tile(builder, job);
  const Value packs = tile.width / lanes;
  const Value pack = tile.strip * across + builder.thread() % across;
  const auto add_row = [&](Value row) {
    const Variable totals(Elements(lanes, zero_term(builder, job.out.dtype)));
    const Variable entry(tile.origin + tile.row_begin(row));
    const Value end = tile.origin + tile.row_end(row);
    // Several entries a step keep more loads under way.
    for (const std::uint32_t step : {4U, 1U}) {
      const auto add_entries = [&] {
        Elements sums = totals.get();
        const Value first = entry.get();
        for (std::uint32_t i = 0; i < step; ++i) {
          const Element value = tile.values.load(first + i);
          const Elements factors =
              tile.dense.load_pack(load_position(tile.indices, first + i) * packs + pack, lanes);
          for (std::uint32_t lane = 0; lane < lanes; ++lane) {
            sums[lane] = dense::sum(sums[lane], dense::product(value, factors[lane]));
          }
        }
        totals.set(sums);
        entry.set(first + step);
      };
      builder.while_loop([&] { return entry.get() + step <= end; }, add_entries);
    }
    builder.when(
        row < tile.rows,
        [&] { tile.out.store_pack((tile.first_row + row) * packs + pack, totals.get()); },
        [&] { tile.carries.store_pack(tile.number * packs + pack, totals.get()); });
  };
  builder.when(pack < packs, [&] {
    builder.for_loop(builder.thread() / across, tile.rows + 1U, builder.u32(tile_threads / across),
                     add_row);
  });
}

// A team takes one column of a tile's first row, if that row ends there.
void build_carries(KernelBuilder& builder, const SparseMatmul& job, std::uint32_t team) {
  const Buffer starts = builder.input(job.starts.dtype);
  const Buffer tile_rows = builder.input(job.tile_rows.dtype);
  const Buffer carries = builder.input(job.out.dtype);
  const Buffer out = builder.output(job.out.dtype);
  const Divisor width = builder.divisor();
  const Value teams = builder.argument(Type::u32);

  const Value own = builder.group() * (tile_threads / team) + builder.thread() / team;
  const Value member = builder.thread() % team;
  const Divisor::Result place = width.divide(min(own, teams - 1U));
  const Value tile = place.quotient;
  const Value row = load_position(tile_rows, tile);
  const Value ends_here = (own < teams) & (load_position(tile_rows, tile + 1U) != row);
  const Value earlier_entries = tile * tile_items - row - load_position(starts, row);
  const Value earlier_tiles =
      select(ends_here, (earlier_entries + (tile_items - 1)) / tile_items, 0U);
  const Variable part(zero_term(builder, job.out.dtype));
  builder.for_loop(member, earlier_tiles, builder.u32(team), [&](Value back) {
    part.set(
        dense::sum(part.get(), carries.load((tile - 1U - back) * width.value + place.remainder)));
  });
  Element total = part.get();
  if (team > 1)
    total = team_reduce(builder, {builder.u32(team), builder.u32(1)}, total, dense::sum);
  builder.when((member == 0U) & (earlier_tiles != 0U), [&] {
    const Value target = row * width.value + place.remainder;
    out.store(target, dense::sum(total, out.load(target)));
  });
}

std::string kernel_name(const char* kind, const SparseMatmul& job, std::uint32_t first,
                        std::uint32_t second = 0) {
  return text_of("sparse_", kind, '_', job.out.dtype, '_', job.starts.dtype, '_',
                 job.tile_rows.dtype, '_', first, '_', second);
}

struct TileKernel {
  const CompiledKernel& kernel;
  std::int64_t strips;  ///< The groups for each tile.
};

TileKernel choose_tile_kernel(GpuBackend& backend, const SparseMatmul& job) {
  const std::int64_t width = job.out.shape[1];
  if (width < least_wide) {
    const std::string name = kernel_name("column", job, job.dense.storage != nullptr ? 1 : 0);
    const auto build = [&](KernelBuilder& builder) { build_column_product(builder, job); };
    return {backend.kernel(name, tile_threads, build), width};
  }
  std::uint32_t lanes = vector_lanes(job.out.dtype);
  const bool has_packs = is_packed(job.dense, 1, lanes) && is_packed(job.out, 1, lanes);
  if (!has_packs || width < least_wide * lanes) lanes = 1;
  const std::int64_t packs = width / lanes;
  const std::uint32_t across = packs > 16 ? 32 : std::bit_ceil(static_cast<std::uint32_t>(packs));
  const auto build = [&](KernelBuilder& builder) {
    build_wide_product(builder, job, across, lanes);
  };
  return {backend.kernel(kernel_name("wide", job, across, lanes), tile_threads, build),
          ceil_divide<std::int64_t>(packs, across)};
}

void add_carries(GpuBackend& backend, const SparseMatmul& job, const BufferView& carries) {
  const std::int64_t width = carries.shape[1];
  const std::uint32_t team = width < least_wide ? 16 : 1;
  const auto build = [&](KernelBuilder& builder) { build_carries(builder, job, team); };
  backend.launch(backend.kernel(kernel_name("carries", job, team), tile_threads, build),
                 ceil_divide<std::int64_t>(carries.size(), tile_threads / team),
                 {job.starts, job.tile_rows, carries, job.out}, {width, carries.size()});
}

}  // namespace

void sparse_matmul(GpuBackend& backend, const SparseMatmul& job) {
  const bool has_dense = job.dense.storage != nullptr;
  const std::int64_t rows = job.out.shape[0];
  const std::int64_t width = job.out.shape[1];
  const std::int64_t entries = job.values.size();
  const std::int64_t tiles = job.tile_rows.size() - 1;
  const BufferView carries = backend.allocate(job.out.dtype, {tiles, width});
  require_addressable(backend, "a matrix's indptr", job.starts);
  require_addressable(backend, "a product", job.out);
  require_addressable(backend, "a product's list of partial sums", carries);
  if (has_dense) require_addressable(backend, "a product's dense operand", job.dense);

  // The host knows where a tile's entries begin only to within the number of rows.
  const std::int64_t span =
      std::min(max_span(backend, job.out.dtype), max_span(backend, job.starts.dtype));
  const std::int64_t tiles_at_once =
      entries <= span ? tiles : std::max<std::int64_t>((span - rows) / sparse_tile, 1);
  const TileKernel chosen = choose_tile_kernel(backend, job);
  for (std::int64_t first = 0; first < tiles; first += tiles_at_once) {
    const std::int64_t count = std::min(tiles_at_once, tiles - first);
    const std::int64_t begin = std::clamp<std::int64_t>(first * sparse_tile - rows, 0, entries - 1);
    const std::int64_t end = std::min((first + count) * sparse_tile, entries);
    std::vector views{job.starts, sliced(job.values, 0, begin, end), job.out, carries,
                      job.tile_rows};
    if (has_dense) views.insert(views.end(), {sliced(job.indices, 0, begin, end), job.dense});
    backend.launch(chosen.kernel, count * chosen.strips, views,
                   {width, chosen.strips, first, tiles - 1,
                    rows + entries - (tiles - 1) * sparse_tile, begin});
  }
  if (tiles > 1) add_carries(backend, job, carries);
}

}  // namespace trine::detail::gpu
