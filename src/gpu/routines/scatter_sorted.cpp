// A stable sort brings the items of each position together as a run, and the thread of a run's
// first item combines it into the target. So that no thread has far to go, a pyramid of partial
// results comes first: entry t of level l combines the items from t * 16^l on that belong to the
// run there, up to the next such multiple. A sum is then a tree with 16 branches at a node.
#include <string>
#include <vector>

#include "core/text.hpp"
#include "gpu/routines/scatter_piece.hpp"
#include "gpu/routines/views.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::uint32_t fan_in = 16;

// The sorted items and the pyramid, whose levels lie end to end along its middle axis.
class Runs {
 public:
  Runs(KernelBuilder& builder, const ScatterPiece& piece)
      : grid(builder),
        positions(builder, piece.positions.dtype),
        pyramid(builder, builder.output(piece.values.dtype)),
        builder_(builder),
        reduction_(*piece.reduction),
        order_(builder.input(uint32)),
        values_(builder, builder.input(piece.values.dtype)),
        count_(builder.argument(Type::u32)) {}

  Element item(const Grid::Point& point, Value number) const {
    return values_.buffer.load(values_.index(point, order_.load(number).real));
  }
  Element partial(const Grid::Point& point, Value entry) const {
    return pyramid.buffer.load(pyramid.index(point, entry));
  }
  Element combine(const Element& a, const Element& b) const {
    return scalar::combine(reduction_, {a}, {b}).value;
  }
  Value count() const { return count_; }

  // Runs the body while item `next` comes before `end` and has the position.
  void while_in_run(const Variable<Value>& next, Value end, Value position,
                    const KernelBuilder::Block& body) const {
    builder_.while_loop(
        [&] {
          return (next.get() < end) & (positions.load(min(next.get(), end - 1U)) == position);
        },
        body);
  }

  Grid grid;
  Positions positions;
  Strided pyramid;

 private:
  KernelBuilder& builder_;
  Reduction reduction_;
  Buffer order_;
  Strided values_;
  Value count_;
};

// Makes one level, from the items or from the level below.
void build_level(KernelBuilder& builder, const ScatterPiece& piece) {
  const Runs runs(builder, piece);
  const Value step = builder.argument(Type::u32);  // The items that an entry below spans.
  const Value below = builder.argument(Type::u32);
  const Value start = builder.argument(Type::u32);
  builder.when(builder.global_thread() < runs.grid.size(), [&] {
    const Grid::Point point = runs.grid.point(builder.global_thread());
    const Value first = point.item * step * fan_in;
    const Value end = min(first + step * fan_in, runs.count());
    const auto combine_all = [&](const auto& load) {
      const Variable total(load(first));
      const Variable next(first + step);
      runs.while_in_run(next, end, runs.positions.load(first), [&] {
        total.set(runs.combine(total.get(), load(next.get())));
        next.set(next.get() + step);
      });
      runs.pyramid.buffer.store(runs.pyramid.index(point, start + point.item), total.get());
    };
    builder.when(
        step == 1U, [&] { combine_all([&](Value item) { return runs.item(point, item); }); },
        [&] { combine_all([&](Value item) { return runs.partial(point, below + item / step); }); });
  });
}

// The run that starts at the point's item. Its steps lengthen as they reach rounder numbers, up to
// `top_step`, which an entry of the highest level spans.
Element combine_run(KernelBuilder& builder, const Runs& runs, const Grid::Point& point,
                    Value position, Value top_step) {
  const Variable total(runs.item(point, point.item));
  const Variable next(point.item + 1U);
  const Value aligned = min((point.item | (fan_in - 1)) + 1U, runs.count());
  runs.while_in_run(next, select(top_step == 1U, runs.count(), aligned), position, [&] {
    total.set(runs.combine(total.get(), runs.item(point, next.get())));
    next.set(next.get() + 1U);
  });
  const Variable step(builder.u32(fan_in));
  const Variable level_start(builder.u32(0));
  runs.while_in_run(next, runs.count(), position, [&] {
    const Value span = step.get();
    total.set(
        runs.combine(total.get(), runs.partial(point, level_start.get() + next.get() / span)));
    next.set(next.get() + span);
    builder.when((span < top_step) & ((next.get() & (span * fan_in - 1U)) == 0U), [&] {
      level_start.set(level_start.get() + (runs.count() + span - 1U) / span);
      step.set(span * fan_in);
    });
  });
  return total.get();
}

void build_finish(KernelBuilder& builder, const ScatterPiece& piece) {
  const Runs runs(builder, piece);
  const Strided target(builder, builder.output(piece.target.dtype));
  const Value top_step = builder.argument(Type::u32);
  runs.positions.check(builder);
  const Grid::Point point = runs.grid.point(min(builder.global_thread(), runs.grid.size() - 1U));
  const Positions::Entry entry = runs.positions.entry(point.item);
  const Value starts_run =
      (point.item == 0U) | (runs.positions.load(max(point.item, 1U) - 1U) != entry.position);
  builder.when(starts_run & entry.is_inside & (builder.global_thread() < runs.grid.size()), [&] {
    const Element total = combine_run(builder, runs, point, entry.position, top_step);
    const Value index = target.index(point, entry.index);
    target.buffer.store(index, runs.combine(target.buffer.load(index), total));
  });
}

class SortedScatter {
 public:
  SortedScatter(GpuBackend& backend, const ScatterPiece& piece)
      : backend_(backend),
        piece_(piece),
        count_(piece.positions.size()),
        sorted_(backend.allocate(piece.positions.dtype, {1, count_})),
        order_(backend.allocate(int32, {1, count_})) {
    backend.routines().sort({.in = with_axis(piece.positions, 0, 1, count_),
                             .values = sorted_,
                             .positions = order_,
                             .stable = true});
    for (; top_step_ * fan_in < std::min(piece.most_repeats, count_); top_step_ *= fan_in) {
      level_starts_.push_back(level_starts_.back() + ceil_divide(count_, top_step_ * fan_in));
    }
    // With no level, the kernel still needs something to bind.
    const Shape shape = top_step_ == 1 ? Shape{1, 1, 1} : with_items(level_starts_.back());
    pyramid_ = backend.allocate(piece.values.dtype, shape);
  }

  void run() const {
    std::int64_t step = 1;
    for (std::size_t level = 0; level + 1 < level_starts_.size(); ++level, step *= fan_in) {
      const std::int64_t start = level_starts_[level];
      launch("level", build_level, level_starts_[level + 1] - start, {},
             {step, level == 0 ? 0 : level_starts_[level - 1], start});
    }
    ScatterArguments arguments;
    Strided::pass(arguments, piece_.target.strides);
    arguments.emplace_back(top_step_);
    launch("finish", build_finish, count_, {piece_.target}, arguments);
  }

 private:
  Shape with_items(std::int64_t items) const {
    return {piece_.values.shape[0], items, piece_.values.shape[2]};
  }

  // Passes what Runs declares, and then the kernel's own.
  void launch(std::string_view stage, void (*build)(KernelBuilder&, const ScatterPiece&),
              std::int64_t items, std::vector<BufferView> views,
              const ScatterArguments& own) const {
    const CompiledKernel& kernel = backend_.kernel(
        text_of("scatter_", name(*piece_.reduction), '_', stage, '_', pyramid_.dtype, '_',
                sorted_.dtype),
        scatter_group_size, [&](KernelBuilder& builder) { build(builder, piece_); });
    const Shape shape = with_items(items);
    ScatterArguments arguments;
    Grid::pass(arguments, shape);
    Positions::pass(arguments, piece_);
    Strided::pass(arguments, pyramid_.strides);
    Strided::pass(arguments, piece_.values.strides);
    arguments.emplace_back(count_);
    arguments.insert(arguments.end(), own.begin(), own.end());
    views.insert(views.begin(), {sorted_, pyramid_, order_, piece_.values});
    backend_.launch(kernel, groups_for(element_count(shape)), views, arguments);
  }

  GpuBackend& backend_;
  const ScatterPiece& piece_;
  std::int64_t count_;
  BufferView sorted_;
  BufferView order_;
  BufferView pyramid_;
  std::vector<std::int64_t> level_starts_{0};  // And the end of the last.
  std::int64_t top_step_ = 1;
};

}  // namespace

void combine_sorted(GpuBackend& backend, const ScatterPiece& piece) {
  SortedScatter(backend, piece).run();
}

}  // namespace trine::detail::gpu
