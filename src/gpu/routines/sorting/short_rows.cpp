// A group takes as many whole rows as it has room for. In the shortest rows each element counts
// those that go before it, and the others are radix sorted as one tile.
#include "gpu/routines/sorting/short_rows.hpp"

#include <bit>

#include "core/text.hpp"
#include "gpu/routines/sorting/tile.hpp"

namespace trine::detail::gpu {

namespace {

// The rows of this group.
class Share {
 public:
  explicit Share(KernelBuilder& builder)
      : length_(builder.divisor()), kept_(builder.argument(Type::u32)) {
    const Value rows = builder.argument(Type::u32);
    const Value rows_in_group = builder.argument(Type::u32);
    first_row_ = builder.group() * rows_in_group;
    count_ = min(rows_in_group, rows - first_row_) * length_.value;
  }

  const Divisor& length() const { return length_; }
  // The first element and the number of them.
  Value start() const { return first_row_ * length_.value; }
  Value count() const { return count_; }
  // Where to write for a slot, whose element has this rank in one of the group's rows.
  Value place(Value slot, Value row, Value rank) const {
    return select((slot < count_) & (rank < kept_), (first_row_ + row) * kept_ + rank,
                  Mover::nowhere);
  }

 private:
  Divisor length_;
  Value kept_;
  Value first_row_;
  Value count_;
};

void build_counting(KernelBuilder& builder, DType dtype) {
  const Keys keys(builder, dtype);
  const Mover mover(builder, keys);
  const Share share(builder);
  const Value slot = min(builder.thread(), share.count() - 1U);
  const Value index = share.start() + slot;
  const Values key = keys.load_key(index);

  const auto words = static_cast<std::uint32_t>(key.size());
  const Buffer all_keys = builder.shared(uint32, words * sorting_threads);
  all_keys.store_pack(builder.thread(), with_registers(Elements(words, {uint32, slot}), key));
  builder.barrier();

  const Divisor::Result own = share.length().divide(slot);
  const Value first = slot - own.remainder;
  const Variable rank(builder.u32(0));
  builder.for_loop(first, first + share.length().value, [&](Value other_slot) {
    const Values other = registers_of(all_keys.load_pack(other_slot, words));
    Value is_before = other_slot < slot;
    for (std::uint32_t i = 0; i < words; ++i) {
      is_before = (other[i] < key[i]) | ((other[i] == key[i]) & is_before);
    }
    rank.set(rank.get() + convert(is_before, Type::u32));
  });
  mover.move({index}, [](const Values& same) { return same; }, {own.remainder},
             {share.place(builder.thread(), own.quotient, rank.get())});
}

// Each stage sorts by 16 more bits of the keys. A last one, by row, takes the rows apart again.
void build_radix(KernelBuilder& builder, DType dtype) {
  const Keys keys(builder, dtype);
  const Mover mover(builder, keys);
  const Share share(builder);
  const Value row_rounds = builder.argument(Type::u32);
  const Tile tile(builder);
  const Values slots = Tile::slots(builder);
  const Stretch whole{share.start(), share.count()};
  const auto bits = static_cast<std::uint32_t>(8 * itemsize(dtype));
  const std::uint32_t stage_bits = std::min(bits, 16U);

  tile.set_tags(slots, slots);
  const Value end = builder.u32(bits) + min(row_rounds, 1U);
  builder.for_loop(builder.u32(0), end, builder.u32(stage_bits), [&](Value shift) {
    const Stretch stretch = whole.afresh(builder, shift);
    const Values indices = stretch.indices(builder);
    Values digits;
    for (std::size_t i = 0; i < slots.size(); ++i) {
      const Value digit = select(shift < bits, key_bits(keys.load_key(indices[i]), shift),
                                 share.length().divide(indices[i] - whole.start).quotient);
      digits.push_back(select(slots[i] < stretch.count, digit, Tile::vacant));
    }
    const Values sources = tile.tags().slots;
    tile.set_tags(tile.exchange(digits, sources), sources);
    tile.sort_tags(select(shift < bits, stage_bits / Tile::round_bits, row_rounds));
  });

  const Values sources = tile.tags().slots;
  Values positions;
  Values places;
  for (std::size_t i = 0; i < slots.size(); ++i) {
    const auto [row, rank] = share.length().divide(slots[i]);
    positions.push_back(sources[i] + rank - slots[i]);
    places.push_back(share.place(slots[i], row, rank));
  }
  mover.move(
      whole.afresh(builder, sources[0]).indices(builder),
      [&](const Values& words) { return tile.exchange(words, sources); }, positions, places);
}

}  // namespace

void sort_short_rows(GpuBackend& backend, const KeyRule& rule, const Rows& source,
                     const Rows& destination) {
  const DType dtype = source.values.dtype;
  const std::int64_t rows = source.count();
  const std::int64_t length = source.length();
  // Counting is quadratic in the length, but starts sooner.
  const bool counts = length <= (rows <= 256 ? sorting_threads : 64);
  const std::int64_t room = counts ? sorting_threads : Tile::capacity(backend.capabilities());
  const std::int64_t rows_in_group = std::min(room / length, rows);

  Operands operands = Mover::operands(backend, rule, source, destination);
  operands.add({}, {length, destination.length(), rows, rows_in_group});
  if (!counts) {
    const auto row_bits = std::bit_width(static_cast<std::uint64_t>(rows_in_group - 1));
    operands.add({}, {ceil_divide(static_cast<std::uint32_t>(row_bits), Tile::round_bits)});
  }
  const CompiledKernel& kernel = backend.kernel(
      text_of(counts ? "sort_counting_" : "sort_tile_", Keys::label(dtype)), sorting_threads,
      [&](KernelBuilder& builder) { (counts ? build_counting : build_radix)(builder, dtype); });
  backend.launch(kernel, ceil_divide(rows, rows_in_group), operands.views, operands.arguments);
}

}  // namespace trine::detail::gpu
