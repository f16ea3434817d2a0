// Each group keeps totals for the first entries that it meets in shared memory, so that an entry
// which many items name gets one atomic add from each group, not one from each item.
#include <algorithm>

#include "core/text.hpp"
#include "gpu/routines/scatter_piece.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t slot_count = 2048;
// No index of an addressable view has this value, so flipping it gives a tag that is never 0.
constexpr std::uint32_t tag_bit = 1U << 31U;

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

  void add(Value index, Value amount) const {
    const Value slot = index & (slot_count - 1);
    const Value tag = index ^ tag_bit;
    const Variable holder(tags_.load(slot).real);
    builder_.when(holder.get() == 0U, [&] {
      tags_.compare_exchange(slot, builder_.u32(0), tag);
      holder.set(tags_.atomic(Atomic::max, slot, builder_.u32(0)));
    });
    builder_.when(
        holder.get() == tag, [&] { totals_.atomic(Atomic::add, slot, amount); },
        [&] { target_.atomic(Atomic::add, index, amount); });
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
  const Value threads = builder.argument(Type::u32);
  positions.check(builder);
  const SharedTotals totals(builder, target.buffer);
  builder.for_loop(builder.global_thread(), grid.size(), threads, [&](Value number) {
    const Grid::Point point = grid.point(number);
    const Positions::Entry entry = positions.entry(point.item);
    const Value amount = values.buffer.load(values.index(point, point.item)).real;
    builder.when(entry.is_inside, [&] { totals.add(target.index(point, entry.index), amount); });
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
  arguments.emplace_back(groups * scatter_group_size);
  backend.launch(kernel, groups, {piece.positions, piece.values, piece.target}, arguments);
}

}  // namespace trine::detail::gpu
