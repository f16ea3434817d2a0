// Running a plan that reduces.
//
// The results are cut into blocks of one tile's worth. A block's tiles are taken in leaves of a
// few, and the leaves are combined pairwise in a binary tree, so a sum's error grows with the
// logarithm of its length. Threads take whole subtrees, so the order of operations is the same for
// any number of them.
//
// In a row plan one thread makes all the sweeps of a block, one after another, while the block is
// in its cache.
#include <bit>
#include <cstring>
#include <new>

#include "backend/interruption.hpp"
#include "backend/settings.hpp"
#include "cpu/arrangement.hpp"
#include "cpu/kernels.hpp"
#include "cpu/parallel.hpp"
#include "cpu/reducer.hpp"
#include "scalar/element.hpp"

namespace trine::detail::cpu {

namespace {

// The reductions of one sweep.
struct Sweep {
  std::size_t first_part = 0;
  std::vector<Reducer> reducers;
};

struct Recipe {
  Recipe(const Plan& plan, const Code& code) : parts(code.results.size()), sweeps(code.sweeps()) {
    const std::vector<std::uint8_t> stages = plan.stages();
    for (std::size_t position = 0; position < plan.steps.size(); ++position) {
      const Step& step = plan.steps[position];
      if (step.kind != StepKind::reduce) continue;
      const std::size_t own = stages[position] - std::size_t{1};
      const Reducer& reducer = sweeps[own].reducers.emplace_back(plan, step);
      for (std::size_t later = own + 1; later < sweeps.size(); ++later)
        sweeps[later].first_part += reducer.parts();
      ++reducers;
      const Step& operand = plan.steps[step.operands[0]];
      if (operand.kind == StepKind::load && reducer.parts() == 1) {
        sources.push_back({operand.slot, format_of(scalar::register_type(operand.dtype))});
      }
    }
    const Segment& segment = code.segments[segment_of(0, Cadence::tile)];
    const auto is_load = [](const Instruction& each) { return each.action == Action::load; };
    if (sweeps.size() > 1 || sources.size() < reducers ||
        !std::all_of(code.instructions.begin() + segment.begin,
                     code.instructions.begin() + segment.end, is_load)) {
      sources.clear();
    }
  }

  std::size_t parts;
  std::size_t reducers = 0;
  std::vector<Sweep> sweeps;
  std::vector<Access> sources;  // Each reducer's array, if there is nothing to do but load them.
};

// How one launch is cut up.
struct Schedule : Arrangement {
  Schedule(const Recipe& recipe, const Launch& launch, const Arrangement& arrangement)
      : Arrangement(arrangement) {
    const auto is_reduced = [&](std::size_t axis) {
      return axis >= launch.row_axes && axis != no_axis;
    };
    if (tiling.row_axis != no_axis && is_reduced(tiling.row_axis) &&
        is_reduced(tiling.column_axis) && tiling.tile.rows == 1) {
      tiling.row_axis = no_axis;
    }
    reduces_rows = is_reduced(tiling.row_axis);
    reduces_columns = is_reduced(tiling.column_axis);
    const auto is_in_order = [&](const Access& source) {
      return launch.arrays[source.slot].strides[tiling.column_axis] == 1;
    };
    is_direct = !recipe.sources.empty() && reduces_rows != reduces_columns &&
                std::ranges::all_of(recipe.sources, is_in_order);
    if (is_direct && !has_short_rows()) enlarge_tiles(launch);
    const std::int64_t folded =
        (reduces_rows ? tiling.tile.rows : 1) * (reduces_columns ? tiling.tile.columns : 1);
    leaf_tiles = folded >= 32 ? 1 : 32 >> (std::bit_width(static_cast<std::uint64_t>(folded)) - 1);
    const std::int64_t results =
        (reduces_rows ? 1 : tiling.tile.rows) * (reduces_columns ? 1 : tiling.tile.columns);
    pitch = Partials::pitch_for(results);
    if (is_direct) capacity = results;
  }

  bool has_short_rows() const { return reduces_columns && tiling.tile.columns < Tiling::short_row; }

  // With no registers to keep in the cache, only the partial results limit a tile.
  void enlarge_tiles(const Launch& launch) {
    constexpr std::int64_t elements = 16384;
    constexpr std::int64_t results = 2048;
    Tile& tile = tiling.tile;
    tile.columns =
        std::min(launch.extents[tiling.column_axis], reduces_columns ? elements : results);
    if (tiling.row_axis == no_axis) return;
    tile.rows = std::min(launch.extents[tiling.row_axis],
                         round_up(elements / tile.columns, std::int64_t{reduces_rows ? 8 : 1}));
  }

  // The results that a tile adds to.
  Place results_of(Place place) const {
    if (reduces_rows) place.tile.rows = 1;
    if (reduces_columns) place.tile.columns = 1;
    place.is_by_rows = false;
    if (place.tile.columns > 1) return place;
    return {{no_axis, place.row_axis, {1, place.tile.rows}}, place.index};
  }

  bool reduces_rows = false;  // Whether the tile's row axis is a reduced one.
  bool reduces_columns = false;
  bool is_direct = false;  // Whether the reducers read the arrays with no machine between.
  std::int64_t leaf_tiles = 1;
  std::int64_t pitch = 0;
};

// One thread's part in a launch.
class Worker {
 public:
  Worker(const Recipe& recipe, const Launch& launch, const Schedule& schedule)
      : recipe_(recipe),
        launch_(launch),
        schedule_(schedule),
        blocks_(launch, schedule.tiling, 0, launch.row_axes),
        tiles_(launch, schedule.tiling, launch.row_axes, launch.extents.size()),
        state_bytes_(static_cast<std::int64_t>(recipe.parts) * schedule.pitch),
        tile_count_(tiles_.size()),
        stack_(scratch_.take((std::bit_width(static_cast<std::uint64_t>(tile_count_)) + 1) *
                             state_bytes_)),
        machine_(schedule, launch, tile_count_, scratch_),
        workspaces_(scratch_.take<Reducer::Workspace>(static_cast<std::int64_t>(recipe.parts))) {
    // Loops read past the totals, where stray denormals would slow them down.
    std::memset(stack_, 0, static_cast<std::size_t>(state_bytes_));
    for (std::size_t part = 0; part < recipe.parts; ++part)
      machine_.set_input(part, state(0)[part]);
    const std::int64_t size = schedule.tiling.tile.size();
    const bool needs_room = !schedule.is_direct || schedule.has_short_rows();
    spread_.pitch = needs_room ? Partials::pitch_for(size) : 0;
    const std::int64_t most_parts = recipe.parts == recipe.reducers ? 1 : Values::max_parts;
    spread_.data = scratch_.take(2 * most_parts * spread_.pitch);
    for (const Sweep& sweep : recipe.sweeps) {
      for_each_reducer(sweep, [&](const Reducer& reducer, std::size_t first) {
        workspaces_[first] = {spread_.from(static_cast<std::size_t>(most_parts)), nullptr};
        if (const Code* code = reducer.combine_code()) {
          workspaces_[first].combiner = new (scratch_.take<Machine>(1))
              Machine({.code = code, .capacity = size}, launch, 1, scratch_);
        }
      });
    }
  }

  void seek_block(std::int64_t block) {
    blocks_.seek(index_.data(), block);
    tiles_.seek(index_.data(), 0);
    results_ = schedule_.results_of(blocks_.place(index_.data()));
  }

  void next_block() {
    blocks_.advance(index_.data());
    results_ = schedule_.results_of(blocks_.place(index_.data()));
  }

  void run_block() {
    for (std::size_t sweep = 0; sweep < recipe_.sweeps.size(); ++sweep) {
      run_rows(sweep);
      reduce(sweep, 0, tile_count_);
    }
    run_rows(recipe_.sweeps.size());
  }

  void finish() { machine_.finish(); }

  // The partial results of a range of the block's tiles, which begins a subtree.
  const std::byte* run_subtree(std::int64_t begin, std::int64_t end) {
    run_rows(0);
    reduce(0, begin, end);
    return stack_;
  }

  // The partial results of neighbouring subtrees together, from their own, which lie in a row.
  const std::byte* join(const std::byte* subtrees, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(state(depth_).data, subtrees + i * state_bytes_,
                  static_cast<std::size_t>(state_bytes_));
      push(recipe_.sweeps[0]);
    }
    collapse(recipe_.sweeps[0]);
    return stack_;
  }

  void end_block(const std::byte* subtrees, std::int64_t count) {
    join(subtrees, count);
    run_rows(0);
    run_rows(1);
  }

 private:
  // Calls visit(reducer, its first part).
  template <class Visitor>
  static void for_each_reducer(const Sweep& sweep, const Visitor& visit) {
    std::size_t first = sweep.first_part;
    for (const Reducer& reducer : sweep.reducers) {
      visit(reducer, first);
      first += reducer.parts();
    }
  }

  Partials state(std::int64_t level) const {
    return {stack_ + level * state_bytes_, schedule_.pitch};
  }

  void run_rows(std::size_t sweep) { machine_.run(segment_of(sweep, Cadence::block), results_); }

  // Leaves the results at the bottom of the stack.
  void reduce(std::size_t number, std::int64_t begin, std::int64_t end) {
    const Sweep& sweep = recipe_.sweeps[number];
    tiles_.seek(index_.data(), begin);
    for (std::int64_t tile = begin; tile < end;) {
      if (launch_.is_interruptible) check_for_interruption();
      const std::int64_t leaf_end = std::min(end, tile + schedule_.leaf_tiles);
      for (bool onto = false; tile < leaf_end; ++tile, onto = true) {
        const Place place = tiles_.place(index_.data());
        if (!schedule_.is_direct) machine_.sweep(number, place, tile);
        for_each_reducer(sweep, [&](const Reducer& reducer, std::size_t first) {
          reducer.fold(state(depth_).from(first), values_of(reducer, first, place), onto,
                       workspaces_[first]);
        });
        tiles_.advance(index_.data());
      }
      push(sweep);
    }
    collapse(sweep);
  }

  Values values_of(const Reducer& reducer, std::size_t first, const Place& place) const {
    const bool is_flat = schedule_.reduces_rows == schedule_.reduces_columns;
    Values values{.parts = {},
                  .tile = is_flat ? Tile{1, place.tile.size()} : place.tile,
                  .along_rows = schedule_.reduces_columns,
                  .positions_rise = !is_flat || place.tile.rows == 1};
    for (std::size_t part = 0; part < reducer.parts(); ++part) {
      Window& window = values.parts[part];
      if (schedule_.is_direct) {
        window =
            window_at(launch_.arrays[recipe_.sources[first].slot], recipe_.sources[first], place);
        break;
      }
      window = machine_.result(first + part, reducer.width(part));
      values.factor = machine_.factor(first + part, reducer.width(part));
      if (values.factor && window.column_stride == 0) std::swap(window, *values.factor);
      const bool is_ready = is_flat ? window.is_packed(place.tile) : window.column_stride == 1;
      if (!is_ready && (part == 0 || !reducer.searches(values)))
        window = reducer.pack(spread_[part], window, place.tile, part);
    }
    return values;
  }

  // Adds the state above the stack as a leaf, and joins subtrees of equal size.
  void push(const Sweep& sweep) {
    ++depth_;
    for (int joins = std::countr_zero(++leaves_); joins > 0; --joins) merge_top(sweep);
  }

  void collapse(const Sweep& sweep) {
    while (depth_ > 1) merge_top(sweep);
    depth_ = 0;
    leaves_ = 0;
  }

  void merge_top(const Sweep& sweep) {
    --depth_;
    for_each_reducer(sweep, [&](const Reducer& reducer, std::size_t first) {
      reducer.merge(state(depth_ - 1).from(first), state(depth_).from(first), results_.tile.size(),
                    workspaces_[first]);
    });
  }

  Scratch scratch_;
  const Recipe& recipe_;
  const Launch& launch_;
  const Schedule& schedule_;
  Grid blocks_;
  Grid tiles_;
  std::int64_t state_bytes_;
  std::int64_t tile_count_;
  std::byte* stack_;
  Machine machine_;
  Reducer::Workspace* workspaces_;  // At each reducer's first part.
  Partials spread_;                 // For results that a reducer cannot read where they are.
  std::array<std::int64_t, max_ndim> index_;
  Place results_;
  std::int64_t depth_ = 0;
  std::uint64_t leaves_ = 0;
};

class ReduceKernel final : public CountedKernel {
 public:
  explicit ReduceKernel(const Plan& plan) : arranger_(plan), recipe_(plan, arranger_.general()) {}

  void run(const Launch& launch) override {
    count_launch();
    const Schedule schedule(recipe_, launch, arranger_.arrange(launch));
    const std::int64_t blocks = Grid(launch, schedule.tiling, 0, launch.row_axes).size();
    const std::int64_t tiles =
        Grid(launch, schedule.tiling, launch.row_axes, launch.extents.size()).size();
    const double tile_cycles = schedule.cycles_per_tile();
    const std::int64_t subtree = subtree_tiles(schedule, blocks, tiles, tile_cycles);
    if (subtree < tiles && recipe_.sweeps.size() == 1) {
      run_in_subtrees(launch, schedule, blocks, tiles, subtree);
      return;
    }
    const std::int64_t grain =
        blocks == 1 ? 1 : grain_for(tile_cycles * static_cast<double>(tiles));
    parallel_for(blocks, grain, [&](std::int64_t begin, std::int64_t end) {
      Worker worker(recipe_, launch, schedule);
      worker.seek_block(begin);
      for (std::int64_t block = begin; block < end; ++block, worker.next_block())
        worker.run_block();
      worker.finish();
    });
  }

  std::string source(const Launch& launch) override {
    return to_string(Schedule(recipe_, launch, arranger_.arrange(launch)));
  }

 private:
  static constexpr std::int64_t fan_in = 16;  // A power of two, so that a group is a subtree too.

  // Blocks are split only if there are too few of them to keep the threads busy.
  static std::int64_t subtree_tiles(const Schedule& schedule, std::int64_t blocks,
                                    std::int64_t tiles, double tile_cycles) {
    if (tiles == 1) return 1;
    const std::int64_t threads = settings().thread_count.load(std::memory_order_relaxed);
    const std::int64_t pieces = 8 * threads;
    if (threads == 1 || blocks >= pieces) return tiles;
    const std::int64_t least =
        std::max({schedule.leaf_tiles, grain_for(tile_cycles), blocks * tiles / pieces});
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  }

  void run_in_subtrees(const Launch& launch, const Schedule& schedule, std::int64_t blocks,
                       std::int64_t tiles, std::int64_t subtree) const {
    std::int64_t subtrees = ceil_divide(tiles, subtree);
    const std::int64_t bytes = static_cast<std::int64_t>(recipe_.parts) * schedule.pitch;
    Scratch scratch;
    // Gathers compute(worker, block, part) for so many parts of each block. Neighbouring pieces are
    // the same part of neighbouring blocks, which lie close in memory.
    const auto gather = [&](std::int64_t parts, std::int64_t least, const auto& compute) {
      std::byte* results = scratch.take(blocks * parts * bytes);
      parallel_for(blocks * parts, least, [&](std::int64_t begin, std::int64_t end) {
        Worker worker(recipe_, launch, schedule);
        for (std::int64_t piece = begin; piece < end; ++piece) {
          const std::int64_t block = piece % blocks;
          const std::int64_t part = piece / blocks;
          worker.seek_block(block);
          std::memcpy(results + (block * parts + part) * bytes, compute(worker, block, part),
                      static_cast<std::size_t>(bytes));
        }
        worker.finish();
      });
      return results;
    };
    const std::byte* partials =
        gather(subtrees, 1, [&](Worker& worker, std::int64_t /*block*/, std::int64_t part) {
          return worker.run_subtree(part * subtree, std::min(tiles, (part + 1) * subtree));
        });
    // One thread would be slow to fetch long rows of partial results from the others' caches.
    const std::int64_t grain = grain_for(static_cast<double>(fan_in * bytes) / 4);
    const std::int64_t groups = ceil_divide(subtrees, fan_in);
    if (groups > 1 && blocks * groups >= 2 * grain) {
      partials = gather(groups, grain, [&](Worker& worker, std::int64_t block, std::int64_t group) {
        const std::int64_t first = group * fan_in;
        return worker.join(partials + (block * subtrees + first) * bytes,
                           std::min(fan_in, subtrees - first));
      });
      subtrees = groups;
    }
    parallel_for(blocks, grain, [&](std::int64_t begin, std::int64_t end) {
      Worker worker(recipe_, launch, schedule);
      for (std::int64_t block = begin; block < end; ++block) {
        worker.seek_block(block);
        worker.end_block(partials + block * subtrees * bytes, subtrees);
      }
      worker.finish();
    });
  }

  Arranger arranger_;
  Recipe recipe_;
};

}  // namespace

std::unique_ptr<Kernel> make_reduce_kernel(const Plan& plan) {
  return std::make_unique<ReduceKernel>(plan);
}

}  // namespace trine::detail::cpu
