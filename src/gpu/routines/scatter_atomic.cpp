// Each group keeps totals for the first entries that it meets in shared memory, so that an entry
// which many items name gets one atomic add from each group, not one from each item.
#include <algorithm>
#include <vector>

#include "core/text.hpp"
#include "gpu/routines/scatter_piece.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t slot_count = 2048;
// No index of an addressable view has this value, so flipping it gives a tag that is never 0.
constexpr std::uint32_t tag_bit = 1U << 31U;
// A thread takes so many items between two rounds of claims.
constexpr std::uint32_t items_in_round = 4;

struct Addition {
  Value is_wanted;
  Value index;
  Value amount;

  Value slot() const { return index & (slot_count - 1); }
  Value tag() const { return select(is_wanted, index ^ tag_bit, 0U); }
};

class SharedTotals {
 public:
  SharedTotals(KernelBuilder& builder, Buffer target)
      : builder_(builder),
        target_(target),
        tags_(builder.shared(uint32, slot_count)),
        totals_(builder.shared(uint32, slot_count)) {
    for_each_slot([&](Value slot) {
      tags_.store(slot, builder.u32(0));
      totals_.store(slot, builder.u32(0));
    });
    builder.barrier();
  }

  // The whole group must call it.
  void add(const std::vector<Addition>& additions) const {
    claim_free_slots(additions);
    for (const Addition& each : additions) {
      builder_.when(each.is_wanted, [&] {
        builder_.when(
            tags_.load(each.slot()).real == each.tag(),
            [&] { totals_.atomic(Atomic::add, each.slot(), each.amount); },
            [&] { target_.atomic(Atomic::add, each.index, each.amount); });
      });
    }
  }

  void flush() const {
    builder_.barrier();
    for_each_slot([&](Value slot) {
      const Value tag = tags_.load(slot).real;
      builder_.when(tag != 0U,
                    [&] { target_.atomic(Atomic::add, tag ^ tag_bit, totals_.load(slot).real); });
    });
  }

 private:
  // Tags change only between the barriers, where none is read. The highest claim wins.
  void claim_free_slots(const std::vector<Addition>& additions) const {
    Values is_claiming;
    Value previous = builder_.u32(0);
    for (const Addition& each : additions) {
      is_claiming.push_back((tags_.load(each.slot()).real == 0U) & (each.tag() != previous));
      previous = each.tag();
    }
    builder_.barrier();
    for (std::size_t i = 0; i < additions.size(); ++i) {
      builder_.when(is_claiming[i],
                    [&] { tags_.atomic(Atomic::max, additions[i].slot(), additions[i].tag()); });
    }
    builder_.barrier();
  }

  void for_each_slot(const std::function<void(Value)>& body) const {
    builder_.for_loop(builder_.thread(), builder_.u32(slot_count), builder_.u32(scatter_group_size),
                      body);
  }

  KernelBuilder& builder_;
  Buffer target_;
  Buffer tags_;
  Buffer totals_;
};

void build_add(KernelBuilder& builder, DType position_dtype) {
  const Grid grid(builder);
  const Positions positions(builder, position_dtype);
  const Strided values(builder, builder.input(uint32));
  const Strided target(builder, builder.output(uint32));
  const Value stride = builder.argument(Type::u32);
  positions.check(builder);
  const SharedTotals totals(builder, target.buffer);
  const Value begin = builder.group() * (items_in_round * scatter_group_size);
  builder.for_loop(begin, grid.size(), stride, [&](Value first) {
    std::vector<Addition> additions;
    for (std::uint32_t i = 0; i < items_in_round; ++i) {
      const Value number = first + builder.thread() + i * scatter_group_size;
      const Grid::Point point = grid.point(min(number, grid.size() - 1U));
      const Positions::Entry entry = positions.entry(point.item);
      additions.push_back({entry.is_inside & (number < grid.size()),
                           target.index(point, entry.index),
                           values.buffer.load(values.index(point, point.item)).real});
    }
    totals.add(additions);
  });
  totals.flush();
}

}  // namespace

void add_atomically(GpuBackend& backend, const ScatterPiece& piece) {
  constexpr std::int64_t most_groups = 1024;
  const std::int64_t groups =
      std::min(ceil_divide<std::int64_t>(piece.values.size(), slot_count), most_groups);
  const DType dtype = piece.positions.dtype;
  const CompiledKernel& kernel =
      backend.kernel(text_of("scatter_add_", dtype), scatter_group_size,
                     [&](KernelBuilder& builder) { build_add(builder, dtype); });
  ScatterArguments arguments;
  Grid::pass(arguments, piece.values.shape);
  Positions::pass(arguments, piece);
  Strided::pass(arguments, piece.values.strides);
  Strided::pass(arguments, piece.target.strides);
  arguments.emplace_back(groups * items_in_round * scatter_group_size);
  backend.launch(kernel, groups, {piece.positions, piece.values, piece.target}, arguments);
}

}  // namespace trine::detail::gpu
