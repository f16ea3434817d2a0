// Where positions may repeat, each item first claims its position with an atomic maximum of its own
// number, and only the items that hold their claims then write. The claims lie in a table with a
// slot for each position or, if that would cost far more than the write, in a hash table.
#include <bit>
#include <utility>

#include "backend/zeros.hpp"
#include "core/text.hpp"
#include "gpu/routines/scatter_piece.hpp"
#include "gpu/routines/views.hpp"

namespace trine::detail::gpu {

namespace {

// A slot holds 1 more than the number of the item that has it, and 0 while it is free.
struct Claims {
  BufferView table;
  BufferView slots;  // For each item, the slot of its position.
};

// The finaliser of Appleby's MurmurHash3, which spreads evenly spaced positions too.
Value scrambled(Value bits) {
  bits = (bits ^ (bits >> 16U)) * 0x85EBCA6BU;
  bits = (bits ^ (bits >> 13U)) * 0xC2B2AE35U;
  return bits ^ (bits >> 16U);
}

// Linear probing, in a table at most half full. A slot never passes to another position, so a stale
// view of one is still right about that.
Value find_slot(KernelBuilder& builder, const Buffer& table, Value last_slot,
                const Positions& positions, const Positions::Entry& entry, Value claim) {
  const Variable slot(scrambled(entry.index) & last_slot);
  const Variable is_searching(builder.constant(Type::boolean, true));
  const auto probe = [&] {
    const Variable holder(table.load(slot.get()).real);
    builder.when(holder.get() == 0U, [&] {
      table.compare_exchange(slot.get(), builder.u32(0), claim);
      holder.set(table.atomic(Atomic::max, slot.get(), builder.u32(0)));
    });
    builder.when(holder.get() != 0U, [&] {
      is_searching.set(positions.load(holder.get() - 1U) != entry.position);
      slot.set((slot.get() + convert(is_searching.get(), Type::u32)) & last_slot);
    });
  };
  builder.while_loop([&] { return is_searching.get(); }, probe);
  return slot.get();
}

void build_claim(KernelBuilder& builder, DType position_dtype, bool is_hashed) {
  const Positions positions(builder, position_dtype);
  const Buffer table = builder.output(uint32);
  const Buffer slots = builder.output(uint32);
  const Value count = builder.argument(Type::u32);
  const Value last_slot = builder.argument(Type::u32);
  builder.when(builder.global_thread() < count, [&] {
    // The last items start first, so that most of the others can see that they have lost.
    const Value claim = count - builder.global_thread();
    const Positions::Entry entry = positions.entry(claim - 1U);
    builder.when(entry.is_inside, [&] {
      const Value slot =
          is_hashed ? find_slot(builder, table, last_slot, positions, entry, claim) : entry.index;
      slots.store(claim - 1U, slot);
      builder.when(table.load(slot).real < claim, [&] { table.atomic(Atomic::max, slot, claim); });
    });
  });
}

Claims make_claims(GpuBackend& backend, const ScatterPiece& piece) {
  constexpr std::int64_t most_slots_per_item = 16;
  const std::int64_t count = piece.positions.size();
  const std::int64_t extent = piece.target.shape[1];
  const bool is_hashed = extent > std::min(most_slots_per_item * count, max_span(backend, uint32));
  const auto size =
      is_hashed ? static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(2 * count)))
                : extent;
  Claims claims{backend.allocate(uint32, size), backend.allocate(uint32, count)};

  write_zeros(backend, claims.table);

  const DType dtype = piece.positions.dtype;
  const CompiledKernel& kernel = backend.kernel(
      text_of("scatter_claim_", dtype, is_hashed ? "_hashed" : ""), scatter_group_size,
      [&](KernelBuilder& builder) { build_claim(builder, dtype, is_hashed); });
  ScatterArguments arguments;
  Positions::pass(arguments, piece);
  arguments.insert(arguments.end(), {count, size - 1});
  backend.launch(kernel, groups_for(count), {piece.positions, claims.table, claims.slots},
                 arguments);
  return claims;
}

// What one thread moves: neighbouring elements, as `units` of an unsigned dtype, so that their bits
// are kept whatever they mean.
struct Pack {
  explicit Pack(const ScatterPiece& piece) : bytes(itemsize(piece.values.dtype)) {
    while (bytes < vector_bytes && is_packed(piece.target, 2, 2 * lanes) &&
           is_packed(piece.values, 2, 2 * lanes)) {
      lanes *= 2;
      bytes *= 2;
    }
    if (bytes < 4) unit = bytes == 1 ? uint8 : uint16;
    units = static_cast<std::uint32_t>(bytes / itemsize(unit));
  }

  // The layout of a view's packs, and the same memory in units.
  std::pair<Layout, BufferView> recast(const BufferView& view) const {
    Layout packs{view.shape, view.strides, view.offset / lanes};
    packs.shape[2] /= lanes;
    packs.strides[0] /= lanes;
    packs.strides[1] /= lanes;
    BufferView memory{view.storage, unit, packs.shape, packs.strides, packs.offset * units};
    for (std::int64_t& stride : memory.strides) stride *= units;
    return {std::move(packs), with_axis(std::move(memory), 3, units, 1)};
  }

  std::size_t bytes;
  std::int64_t lanes = 1;
  DType unit = uint32;
  std::uint32_t units = 1;
};

void build_write(KernelBuilder& builder, DType position_dtype, const Pack& pack, bool has_claims) {
  const Grid grid(builder);
  const Positions positions(builder, position_dtype);
  const Strided values(builder, builder.input(pack.unit));
  const Strided target(builder, builder.output(pack.unit));
  const Buffer table = has_claims ? builder.input(uint32) : Buffer();
  const Buffer slots = has_claims ? builder.input(uint32) : Buffer();
  positions.check(builder);
  const Grid::Point point = grid.point(min(builder.global_thread(), grid.size() - 1U));
  const Positions::Entry entry = positions.entry(point.item);
  const auto write = [&] {
    target.buffer.store_pack(target.index(point, entry.index),
                             values.buffer.load_pack(values.index(point, point.item), pack.units));
  };
  const auto write_if_held = [&] {
    builder.when(table.load(slots.load(point.item).real).real == point.item + 1U, write);
  };
  builder.when(entry.is_inside & (builder.global_thread() < grid.size()),
               has_claims ? KernelBuilder::Block(write_if_held) : write);
}

}  // namespace

void replace_entries(GpuBackend& backend, const ScatterPiece& piece) {
  const Pack pack(piece);
  const auto [value_packs, values] = pack.recast(piece.values);
  const auto [target_packs, target] = pack.recast(piece.target);
  std::vector<BufferView> views{piece.positions, values, target};
  // Threads may store equal values to one place, unless a store has to read its word first.
  const bool may_race = piece.values.strides[1] == 0 &&
                        (pack.bytes >= 4 || backend.machine().dialect.has_narrow_access);
  const bool has_claims = piece.most_repeats > 1 && !may_race;
  if (has_claims) {
    const Claims claims = make_claims(backend, piece);
    views.insert(views.end(), {claims.table, claims.slots});
  }

  const DType dtype = piece.positions.dtype;
  const CompiledKernel& kernel = backend.kernel(
      text_of("scatter_", pack.bytes, "_bytes_", dtype, has_claims ? "_claimed" : ""),
      scatter_group_size,
      [&](KernelBuilder& builder) { build_write(builder, dtype, pack, has_claims); });
  ScatterArguments arguments;
  Grid::pass(arguments, value_packs.shape);
  Positions::pass(arguments, piece);
  Strided::pass(arguments, value_packs.strides);
  Strided::pass(arguments, target_packs.strides);
  backend.launch(kernel, groups_for(element_count(value_packs.shape)), views, arguments);
}

}  // namespace trine::detail::gpu
