// One launch counts the digits of each tile, the counts are scanned, and another sorts each tile in
// shared memory and writes its runs to their places. That reads the keys twice where a pass that
// looks back would read them once, but no group waits for another, which WebGPU does not allow.
#include "gpu/routines/sorting/radix_pass.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "gpu/routines/sorting/tile.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t radix = sorting_threads;

// This group's tile, and the digits of its elements. It is declared last in a kernel.
struct Portion {
  Portion(KernelBuilder& builder, const Keys& keys, Digit::Kind kind) {
    const std::uint32_t capacity = Tile::capacity(builder.machine().capabilities);
    const Value length = builder.argument(Type::u32);
    const Divisor::Result own = builder.divisor().divide(builder.group());
    const Value tile = builder.argument(Type::u32) + own.remainder;
    const Value all_tiles = builder.argument(Type::u32);
    const Value shift = builder.argument(Type::u32);
    row = own.quotient;
    first_position = tile * capacity;
    counter = (row * all_tiles + tile) * radix + builder.thread();
    last_counter = ((row + 1U) * all_tiles - 1U) * radix + builder.thread();
    const Value begin = own.remainder * capacity;
    stretch = {row * length + begin, min(length - begin, capacity)};
    const Values indices = stretch.indices(builder);

    Values threshold;
    if (kind != Digit::Kind::byte) {
      threshold =
          registers_of(builder.input(uint32).load_pack(row, Keys::word_count(keys.dtype())));
    }
    const Values slots = Tile::slots(builder);
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const Values key = keys.load_key(indices[i]);
      digits.push_back(kind == Digit::Kind::side ? side(key, threshold)
                                                 : key_bits(key, shift) & (radix - 1));
      exists.push_back(slots[i] < stretch.count);
      if (kind == Digit::Kind::matching_byte) {
        exists.back() = exists.back() & matches_above(key, threshold, shift + 8U);
      }
    }
  }

  static Value side(const Values& key, const Values& threshold) {
    Value result = key[0].like(1);
    for (std::size_t i = 0; i < key.size(); ++i) {
      result = select(key[i] < threshold[i], 0U, select(key[i] > threshold[i], 2U, result));
    }
    return result;
  }

  static Value matches_above(const Values& key, const Values& threshold, Value shift) {
    Value difference = key[0].like(0);
    for (std::uint32_t i = 0; i < key.size(); ++i) {
      const Value part = select(shift > 32 * i, ~0U << (shift & 31U), ~0U);
      difference = difference | ((key[i] ^ threshold[i]) & select(shift >= 32 * i + 32, 0U, part));
    }
    return difference == 0U;
  }

  Value row;
  Value first_position;
  Value counter;       // Of the digit that is this thread's number, in this tile.
  Value last_counter;  // The same in the row's last tile.
  Stretch stretch;
  Values digits;
  Values exists;
};

void build_count(KernelBuilder& builder, DType dtype, Digit::Kind kind) {
  const Keys keys(builder, dtype);
  const Buffer counts = builder.output(uint32);
  const Portion portion(builder, keys, kind);
  // Several copies, since the leading bytes of real data take few values.
  constexpr std::uint32_t copies = 4;
  const Buffer histogram = builder.shared(uint32, radix * copies);
  histogram.store_pack(builder.thread(), Elements(copies, {uint32, builder.u32(0)}));
  builder.barrier();
  const Value copy = builder.thread() & (copies - 1);
  for (std::size_t i = 0; i < portion.digits.size(); ++i) {
    builder.when(portion.exists[i], [&] {
      histogram.atomic(Atomic::add, portion.digits[i] * copies + copy, builder.u32(1));
    });
  }
  builder.barrier();
  Value total = builder.u32(0);
  for (const Element& part : histogram.load_pack(builder.thread(), copies)) {
    total = total + part.real;
  }
  counts.store(portion.counter, total);
}

// The destination is a window of each sorted row, and elements outside it are left out.
void build_scatter(KernelBuilder& builder, DType dtype, Digit::Kind kind) {
  const Keys keys(builder, dtype);
  const Mover mover(builder, keys);
  const Buffer counts = builder.input(uint32);
  const Buffer ends = builder.input(uint32);
  const Value window_begin = builder.argument(Type::u32);
  const Value window_length = builder.argument(Type::u32);
  const Portion portion(builder, keys, kind);
  const Tile tile(builder);
  const Values slots = Tile::slots(builder);

  // For each digit, how far its run in the sorted tile is from its place in the window.
  const Buffer distances = builder.shared(uint32, radix);
  const Value own = counts.load(portion.counter).real;
  const Value earlier = ends.load(portion.counter).real - own;
  const Value elsewhere = ends.load(portion.last_counter).real - own;
  distances.store(builder.thread(),
                  tile.prefix_sum()(elsewhere).exclusive + earlier - window_begin);

  Values digits;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    digits.push_back(select(portion.exists[i], portion.digits[i], radix - 1));
  }
  tile.set_tags(digits, slots);
  tile.sort_tags(builder.u32(kind == Digit::Kind::side ? 1 : 2));
  const Tile::Tags sorted = tile.tags();
  const Stretch stretch = portion.stretch.afresh(builder, sorted.slots[0]);

  Values positions;
  Values places;
  const Value first_place = portion.row * window_length;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const Value rank = distances.load(sorted.keys[i]).real + slots[i];
    positions.push_back(portion.first_position + sorted.slots[i]);
    places.push_back(select((slots[i] < stretch.count) & (rank < window_length), first_place + rank,
                            Mover::nowhere));
  }
  mover.move(
      stretch.indices(builder),
      [&](const Values& words) { return tile.exchange(words, sorted.slots); }, positions, places);
}

}  // namespace

RadixPass::RadixPass(GpuBackend& backend, const KeyRule& rule, Rows source, Digit digit)
    : backend_(backend),
      rule_(rule),
      source_(std::move(source)),
      digit_(std::move(digit)),
      tile_length_(Tile::capacity(backend.capabilities())),
      counts_(backend.allocate(
          uint32, {source_.count(), ceil_divide(source_.length(), tile_length_), radix})),
      ends_(backend.allocate(uint32, counts_.shape)) {
  for_each_piece(source_, [&](const Rows& piece, std::int64_t begin) {
    launch("radix_count_", build_count, piece, begin,
           Keys::operands(piece.values, rule_).add({counts_}, {}));
  });
  backend.routines().scan({Reduction::sum, counts_, ends_});
}

BufferView RadixPass::totals() const {
  const std::int64_t stride = ends_.strides[0];
  return {ends_.storage, uint32, {source_.count(), radix}, {stride, 1}, stride - radix};
}

// A row that is too long for one binding is sorted once for each window of the destination.
void RadixPass::scatter(const Rows& destination) const {
  for_each_piece(destination, [&](const Rows& window, std::int64_t window_begin) {
    for_each_piece(source_, [&](const Rows& piece, std::int64_t begin) {
      launch("radix_scatter_", build_scatter, piece, begin,
             Mover::operands(backend_, rule_, piece, window)
                 .add({counts_, ends_}, {window_begin, window.length()}));
    });
  });
}

void RadixPass::for_each_piece(const Rows& rows,
                               const std::function<void(const Rows&, std::int64_t)>& launch) const {
  const std::int64_t span = max_rows_span(backend_, source_.values.dtype);
  const std::int64_t step = rows.length() <= span ? span : span / tile_length_ * tile_length_;
  for (std::int64_t begin = 0; begin < rows.length(); begin += step) {
    launch(rows.sliced(1, begin, std::min(begin + step, rows.length())), begin);
  }
}

void RadixPass::launch(std::string_view name, void (*build)(KernelBuilder&, DType, Digit::Kind),
                       const Rows& piece, std::int64_t begin, Operands operands) const {
  const DType dtype = piece.values.dtype;
  const std::int64_t tiles = ceil_divide(piece.length(), tile_length_);
  operands.add({}, {piece.length(), tiles, begin / tile_length_, counts_.shape[1], digit_.shift});
  if (digit_.thresholds.storage) operands.add({digit_.thresholds}, {});
  const CompiledKernel& kernel = backend_.kernel(
      text_of(name, static_cast<int>(digit_.kind), '_', Keys::label(dtype)), sorting_threads,
      [&](KernelBuilder& builder) { build(builder, dtype, digit_.kind); });
  backend_.launch(kernel, piece.count() * tiles, operands.views, operands.arguments);
}

}  // namespace trine::detail::gpu
