// Running a plan that reduces.
//
// The results are cut into blocks of one tile's worth. A block's tiles are taken in leaves of a
// few, and the leaves are combined pairwise in a binary tree (Higham, "Accuracy and Stability of
// Numerical Algorithms", section 4.2), so a sum's error grows with the logarithm of its length.
// Threads take whole subtrees, so the order of operations is the same for any number of them.
#include <bit>
#include <cstring>
#include <new>

#include "backend/settings.hpp"
#include "core/text.hpp"
#include "cpu/kernels.hpp"
#include "cpu/lower.hpp"
#include "cpu/parallel.hpp"
#include "cpu/reducer.hpp"

namespace trine::detail::cpu {

namespace {

struct Recipe {
  explicit Recipe(const Plan& plan)
      : element(lower(plan, Level::element)), row(lower(plan, Level::row)) {
    for (const Step& step : plan.steps) {
      if (step.kind != StepKind::reduce) continue;
      reducers.emplace_back(plan, step);
      const Step& operand = plan.steps[step.operands[0]];
      if (operand.kind == StepKind::load && reducers.back().parts() == 1) {
        sources.push_back({operand.slot, format_of(scalar::register_type(operand.dtype))});
      }
    }
    const auto is_load = [](const Instruction& each) { return each.action == Action::load; };
    if (sources.size() < reducers.size() || !std::ranges::all_of(element.instructions, is_load))
      sources.clear();
  }

  std::size_t parts() const { return element.results.size(); }

  Code element;
  Code row;
  std::vector<Reducer> reducers;
  std::vector<Access> sources;  // Each reducer's array, if there is nothing to do but load them.
};

// How one launch is cut up.
struct Schedule {
  Schedule(const Recipe& recipe, const Launch& launch)
      : tiling(choose_tiling(recipe.element, launch)) {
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
    pitch = Partials::pitch_for((reduces_rows ? 1 : tiling.tile.rows) *
                                (reduces_columns ? 1 : tiling.tile.columns));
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
    if (place.tile.columns > 1) return place;
    return {{no_axis, place.row_axis, {1, place.tile.rows}}, place.index};
  }

  Tiling tiling;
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
        state_bytes_(static_cast<std::int64_t>(recipe.parts()) * schedule.pitch),
        stack_(scratch_.take((std::bit_width(static_cast<std::uint64_t>(tiles_.size())) + 1) *
                             state_bytes_)),
        row_(recipe.row, launch, schedule.pitch / 8, scratch_),
        workspaces_(scratch_.take<Reducer::Workspace>(std::ssize(recipe.reducers))) {
    const std::int64_t size = schedule.tiling.tile.size();
    if (!schedule.is_direct) element_.emplace(recipe.element, launch, size, scratch_);
    const bool needs_room = !schedule.is_direct || schedule.has_short_rows();
    spread_.pitch = needs_room ? Partials::pitch_for(size) : 0;
    const std::int64_t most_parts =
        recipe.parts() == recipe.reducers.size() ? 1 : Values::max_parts;
    spread_.data = scratch_.take(2 * most_parts * spread_.pitch);
    for (std::size_t i = 0; i < recipe.reducers.size(); ++i) {
      const Code* code = recipe.reducers[i].combine_code();
      workspaces_[i] = {spread_.from(static_cast<std::size_t>(most_parts)), nullptr};
      if (code != nullptr)
        workspaces_[i].combiner =
            new (scratch_.take<Machine>(1)) Machine(*code, launch, size, scratch_);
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

  // The partial results of a range of the block's tiles, which begins a subtree.
  std::byte* reduce(std::int64_t begin, std::int64_t end) {
    tiles_.seek(index_.data(), begin);
    for (std::int64_t tile = begin; tile < end;) {
      const std::int64_t leaf_end = std::min(end, tile + schedule_.leaf_tiles);
      for (bool onto = false; tile < leaf_end; ++tile, onto = true) {
        fold(tiles_.place(index_.data()), onto);
        tiles_.advance(index_.data());
      }
      push();
    }
    return collapse();
  }

  // The combination of subtrees' partial results, which lie one after another.
  std::byte* join(const std::byte* subtrees, std::int64_t count) {
    for (std::int64_t i = 0; i < count; ++i) {
      std::memcpy(state(depth_).data, subtrees + i * state_bytes_,
                  static_cast<std::size_t>(state_bytes_));
      push();
    }
    return collapse();
  }

  void finish(std::byte* totals) {
    const Partials parts{totals, schedule_.pitch};
    for (std::size_t part = 0; part < recipe_.parts(); ++part) row_.set_input(part, parts[part]);
    row_.run(results_);
  }

 private:
  Partials state(std::int64_t level) const {
    return {stack_ + level * state_bytes_, schedule_.pitch};
  }

  void fold(const Place& place, bool onto) {
    if (element_) element_->run(place);
    const bool is_flat = schedule_.reduces_rows == schedule_.reduces_columns;
    Values values{.parts = {},
                  .tile = is_flat ? Tile{1, place.tile.size()} : place.tile,
                  .along_rows = schedule_.reduces_columns,
                  .positions_rise = !is_flat || place.tile.rows == 1};
    std::size_t first = 0;
    for (std::size_t i = 0; i < recipe_.reducers.size(); ++i) {
      const Reducer& reducer = recipe_.reducers[i];
      for (std::size_t part = 0; part < reducer.parts(); ++part) {
        if (element_) {
          const std::byte* data =
              element_->result(first + part, reducer.width(part), spread_[part]);
          values.parts[part] = {const_cast<std::byte*>(data), values.tile.columns, 1};
        } else {
          values.parts[part] =
              window_at(launch_.arrays[recipe_.sources[i].slot], recipe_.sources[i], place);
        }
      }
      reducer.fold(state(depth_).from(first), values, onto, workspaces_[i]);
      first += reducer.parts();
    }
  }

  // Adds the state above the stack as a leaf, and joins subtrees of equal size.
  void push() {
    ++depth_;
    for (int joins = std::countr_zero(++leaves_); joins > 0; --joins) merge_top();
  }

  std::byte* collapse() {
    while (depth_ > 1) merge_top();
    depth_ = 0;
    leaves_ = 0;
    return stack_;
  }

  void merge_top() {
    --depth_;
    std::size_t first = 0;
    for (std::size_t i = 0; i < recipe_.reducers.size(); ++i) {
      recipe_.reducers[i].merge(state(depth_ - 1).from(first), state(depth_).from(first),
                                results_.tile.size(), workspaces_[i]);
      first += recipe_.reducers[i].parts();
    }
  }

  Scratch scratch_;
  const Recipe& recipe_;
  const Launch& launch_;
  const Schedule& schedule_;
  Grid blocks_;
  Grid tiles_;
  std::int64_t state_bytes_;
  std::byte* stack_;
  Machine row_;
  Reducer::Workspace* workspaces_;
  std::optional<Machine> element_;
  Partials spread_;  // For results that are uniform.
  std::array<std::int64_t, max_ndim> index_;
  Place results_;
  std::int64_t depth_ = 0;
  std::uint64_t leaves_ = 0;
};

class ReduceKernel final : public CountedKernel {
 public:
  explicit ReduceKernel(const Plan& plan) : recipe_(plan) {}

  void run(const Launch& launch) override {
    count_launch();
    const Schedule schedule(recipe_, launch);
    const std::int64_t blocks = Grid(launch, schedule.tiling, 0, launch.row_axes).size();
    const std::int64_t tiles =
        Grid(launch, schedule.tiling, launch.row_axes, launch.extents.size()).size();
    const double tile_cycles = recipe_.element.cycles_for(schedule.tiling.tile);
    const std::int64_t subtree = subtree_tiles(schedule, blocks, tiles, tile_cycles);
    if (subtree < tiles) {
      run_in_subtrees(launch, schedule, blocks, tiles, subtree);
      return;
    }
    const std::int64_t grain =
        blocks == 1 ? 1 : grain_for(tile_cycles * static_cast<double>(tiles));
    parallel_for(blocks, grain, [&](std::int64_t begin, std::int64_t end) {
      Worker worker(recipe_, launch, schedule);
      worker.seek_block(begin);
      for (std::int64_t block = begin; block < end; ++block, worker.next_block()) {
        worker.finish(worker.reduce(0, tiles));
      }
    });
  }

  std::string source(const Launch& launch) override {
    std::string results;
    for (const Register result : recipe_.element.results) results += text_of(" r", result);
    return text_of(to_string(Schedule(recipe_, launch).tiling), to_string(recipe_.element),
                   "reduce", results, "\nthen, with the totals from r", recipe_.row.first_input(),
                   " on:\n", to_string(recipe_.row));
  }

 private:
  // Blocks are split only if there are too few of them to keep the threads busy.
  static std::int64_t subtree_tiles(const Schedule& schedule, std::int64_t blocks,
                                    std::int64_t tiles, double tile_cycles) {
    if (tiles == 1) return 1;
    const std::int64_t threads = settings().thread_count.load(std::memory_order_relaxed);
    const std::int64_t pieces = 8 * threads;
    if (threads == 1 || blocks >= pieces) return tiles;
    const std::int64_t least =
        std::max({schedule.leaf_tiles, grain_for(tile_cycles), blocks * tiles / (2 * pieces)});
    return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(least)));
  }

  void run_in_subtrees(const Launch& launch, const Schedule& schedule, std::int64_t blocks,
                       std::int64_t tiles, std::int64_t subtree) const {
    const std::int64_t subtrees = ceil_divide(tiles, subtree);
    const std::int64_t bytes = static_cast<std::int64_t>(recipe_.parts()) * schedule.pitch;
    Scratch scratch;
    std::byte* partials = scratch.take(blocks * subtrees * bytes);
    // Neighbouring pieces are the same subtree of neighbouring blocks, which lie close in memory.
    parallel_for(blocks * subtrees, 1, [&](std::int64_t begin, std::int64_t end) {
      Worker worker(recipe_, launch, schedule);
      for (std::int64_t piece = begin; piece < end; ++piece) {
        const std::int64_t block = piece % blocks;
        const std::int64_t first = piece / blocks * subtree;
        worker.seek_block(block);
        std::memcpy(partials + (block * subtrees + piece / blocks) * bytes,
                    worker.reduce(first, std::min(tiles, first + subtree)),
                    static_cast<std::size_t>(bytes));
      }
    });
    Worker worker(recipe_, launch, schedule);
    for (std::int64_t block = 0; block < blocks; ++block) {
      worker.seek_block(block);
      worker.finish(worker.join(partials + block * subtrees * bytes, subtrees));
    }
  }

  Recipe recipe_;
};

}  // namespace

std::unique_ptr<Kernel> make_reduce_kernel(const Plan& plan) {
  return std::make_unique<ReduceKernel>(plan);
}

}  // namespace trine::detail::cpu
