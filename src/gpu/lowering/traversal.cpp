#include "gpu/lowering/traversal.hpp"

#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <utility>

#include "gpu/buffer.hpp"

namespace trine::detail::gpu {

namespace {

// The instructions that lanes and unrolling may grow a kernel to. A longer body is bound by
// arithmetic and not by memory, so repeating it would only slow its compile.
constexpr std::size_t instruction_budget = 768;
constexpr std::int64_t max_unroll = 4;
constexpr std::int64_t tile_unroll = 2;
constexpr std::int64_t max_points_in_flight = 32;
constexpr std::int64_t spread_lanes = 4;
// The threads that lie side by side across the rows, and across a tile of packs.
constexpr std::int64_t column_threads = 32;
constexpr std::int64_t tile_threads = 8;
constexpr std::int64_t least_row_team = 32;
// Rows up to this long get a thread each.
constexpr std::int64_t short_row = 8;
// Enough groups to fill the largest GPUs twice over.
constexpr std::int64_t wanted_groups = 2048;
// A sweep of up to this many rounds is not worth a second pass.
constexpr std::int64_t few_rounds = 8;
// No accumulator takes more terms than this in a row, which bounds a sum's error.
constexpr std::int64_t max_rounds = 256;

struct AxisRange {
  std::size_t first;
  std::size_t end;

  bool contains(std::size_t axis) const { return axis >= first && axis < end; }
};

std::int64_t power_of_two_above(std::int64_t number) {
  return static_cast<std::int64_t>(std::bit_ceil(static_cast<std::uint64_t>(number)));
}

// The array whose layout matters most: a map's first output, or the largest that a reduction walks.
const ArrayArgument* lead_array(const Summary& summary, const Launch& launch) {
  const ArrayArgument* lead = nullptr;
  std::int64_t most = 0;
  for (std::size_t slot = 0; slot < launch.arrays.size(); ++slot) {
    const Step& step = summary.arrays[slot];
    const ArrayArgument& array = launch.arrays[slot];
    if (!summary.reduces() && step.kind == StepKind::store) return &array;
    if (step.level == Level::row || step.kind == StepKind::iota) continue;
    std::int64_t size = 1;
    for (std::size_t axis = 0; axis < launch.extents.size(); ++axis) {
      if (array.strides[axis] != 0) size *= launch.extents[axis];
    }
    if (size > most) lead = &array;
    most = std::max(most, size);
  }
  return lead;
}

// How far apart an array's neighbours lie; as far as can be if it does not move.
std::int64_t distance(const ArrayArgument* array, std::size_t axis) {
  const bool moves = array != nullptr && array->strides[axis] != 0;
  return moves ? std::abs(array->strides[axis]) : std::numeric_limits<std::int64_t>::max();
}

void swap_with_next(Launch& launch, std::size_t axis) {
  std::swap(launch.extents[axis], launch.extents[axis + 1]);
  for (ArrayArgument& array : launch.arrays)
    std::swap(array.strides[axis], array.strides[axis + 1]);
}

// Returns whether any axis moved.
bool sort_axes(Launch& launch, const ArrayArgument* lead, AxisRange axes) {
  bool moved = false;
  for (std::size_t next = axes.first + 1; next < axes.end; ++next) {
    for (std::size_t axis = next; axis > axes.first; --axis) {
      if (distance(lead, axis - 1) >= distance(lead, axis)) break;
      swap_with_next(launch, axis - 1);
      moved = true;
    }
  }
  return moved;
}

void insert_unit_axis(Launch& launch, std::size_t axis) {
  launch.extents.insert(launch.extents.begin() + axis, 1);
  for (ArrayArgument& array : launch.arrays) array.strides.insert(array.strides.begin() + axis, 0);
}

// Makes a map sweep the axis along which a transposed array is contiguous, if there is one.
void sweep_transposed_axis(const Summary& summary, Launch& launch) {
  constexpr std::int64_t shortest_tile_side = 16;
  const std::size_t last = launch.extents.size() - 1;
  if (launch.extents[last] < shortest_tile_side) return;
  for (std::size_t slot = 0; slot < launch.arrays.size(); ++slot) {
    const Strides& strides = launch.arrays[slot].strides;
    if (summary.arrays[slot].kind == StepKind::iota || std::abs(strides[last]) <= 1) continue;
    for (std::size_t axis = 0; axis < last; ++axis) {
      if (std::abs(strides[axis]) != 1) continue;
      for (; axis < last; ++axis) swap_with_next(launch, axis);
      launch.row_axes = last;
      return;
    }
  }
}

// The lanes that make the widest element a whole vector and the narrowest store a whole word.
std::int64_t widest_lanes(const Summary& summary) {
  std::size_t widest = 0;
  std::size_t narrowest_store = 4;
  for (const Step& step : summary.arrays) {
    if (step.kind == StepKind::iota || step.level == Level::row) continue;
    const std::size_t size = itemsize(step.dtype);
    widest = std::max(widest, size);
    if (step.kind == StepKind::store) narrowest_store = std::min(narrowest_store, size);
  }
  return static_cast<std::int64_t>(
      std::max(vector_bytes / (widest == 0 ? 4 : widest), 4 / narrowest_store));
}

std::int64_t affordable(std::int64_t copies, std::size_t cost) {
  while (copies > 1 && static_cast<std::size_t>(copies) * cost > instruction_budget) copies /= 2;
  return copies;
}

// How the array can be reached by lanes that lie side by side along `axes`.
Reach best_reach(const Launch& launch, const ArrayArgument& array, AxisRange axes,
                 std::int64_t lanes) {
  const std::size_t last = axes.end - 1;
  bool is_flat = true;
  bool is_still = true;
  bool rest_is_aligned = array.offset % lanes == 0 && array.gather_stride % lanes == 0;
  bool outer_is_aligned = true;
  std::int64_t run = 1;
  for (std::size_t axis = launch.extents.size(); axis-- > 0;) {
    const std::int64_t stride = array.strides[axis];
    if (!axes.contains(axis)) {
      rest_is_aligned &= stride % lanes == 0;
      continue;
    }
    is_flat &= stride == run || launch.extents[axis] == 1;
    is_still &= stride == 0;
    outer_is_aligned &= axis == last || stride % lanes == 0;
    run *= launch.extents[axis];
  }
  if (is_flat && rest_is_aligned) return Reach::flat;
  const bool share_a_run = launch.extents[last] % lanes == 0;
  if (is_still || (share_a_run && array.strides[last] == 0)) return Reach::repeated;
  const bool packs = share_a_run && array.strides[last] == 1 && rest_is_aligned && outer_is_aligned;
  return packs ? Reach::packed : Reach::scattered;
}

class Chooser {
 public:
  Chooser(const Summary& summary, Traversal& traversal)
      : summary_(summary),
        launch_(traversal.launch),
        form_(traversal.form),
        geometry_(traversal.geometry),
        lead_(lead_array(summary, launch_)) {
    arrange_axes();
    choose_lanes();
    for (std::size_t slot = 0; slot < launch_.arrays.size(); ++slot) {
      form_.reaches.push_back(reach(slot));
    }
    choose_team();
    choose_parts();
  }

 private:
  AxisRange rows() const { return {0, launch_.row_axes}; }
  AxisRange swept() const { return {launch_.row_axes, launch_.extents.size()}; }
  AxisRange lane_axes() const { return form_.lanes_sweep ? swept() : rows(); }
  std::int64_t row_lanes() const { return form_.lanes_sweep ? 1 : form_.lanes; }
  // The points of a sweep that a thread takes in one round of its loop.
  std::int64_t round_length() const { return form_.unroll * form_.lanes / row_lanes(); }

  void arrange_axes() {
    if (launch_.row_axes == 0) insert_unit_axis(launch_, launch_.row_axes++);
    if (!summary_.reduces()) {
      sweep_transposed_axis(summary_, launch_);
    } else if (launch_.extents.size() == launch_.row_axes) {
      insert_unit_axis(launch_, launch_.row_axes);
    }
    sort_axes(launch_, lead_, swept());
    form_.row_axes = static_cast<std::uint8_t>(launch_.row_axes);
    form_.swept_axes = static_cast<std::uint8_t>(launch_.extents.size() - launch_.row_axes);
    geometry_.team_is_strided = form_.swept_axes > 0 && launch_.rows() > 1 &&
                                distance(lead_, rows().end - 1) < distance(lead_, swept().end - 1);
  }

  bool lead_packs(AxisRange axes, std::int64_t lanes) const {
    return lead_ == nullptr || best_reach(launch_, *lead_, axes, lanes) >= Reach::packed;
  }

  void choose_lanes() {
    const std::int64_t widest = widest_lanes(summary_);
    const std::size_t whole_cost = summary_.element_cost + summary_.row_cost;
    if (summary_.reduces()) {
      const bool is_short = launch_.rows() > 1 && launch_.row_length() <= short_row;
      const std::int64_t lanes = affordable(widest, whole_cost);
      const bool packs_rows = geometry_.team_is_strided && lead_packs(rows(), lanes);
      form_.lanes_sweep = !packs_rows && (!is_short || lead_packs(swept(), widest));
    }
    std::int64_t lanes = affordable(widest, form_.lanes_sweep ? summary_.element_cost : whole_cost);
    if (!lead_packs(lane_axes(), lanes)) {
      form_.spacing = Spacing::spread;
      lanes = affordable(spread_lanes, whole_cost);
    } else if (launch_.extents[lane_axes().end - 1] % lanes == 0 && !is_one_run()) {
      form_.spacing = Spacing::aligned;
    }
    if (lanes == 1) form_.spacing = Spacing::adjacent;
    form_.lanes = static_cast<std::uint8_t>(lanes);
    if (form_.swept_axes == 0) return;
    const std::int64_t unroll =
        is_packed_tile() ? tile_unroll : std::min(max_unroll, max_points_in_flight / lanes);
    form_.unroll =
        static_cast<std::uint8_t>(affordable(unroll, 2 * form_.lanes * summary_.element_cost));
  }

  bool is_packed_tile() const { return !summary_.reduces() && form_.spacing != Spacing::spread; }

  // Such launches get one kernel whatever their size.
  bool is_one_run() const {
    const AxisRange axes = lane_axes();
    return axes.end - axes.first == 1 &&
           (form_.lanes_sweep ? launch_.rows() == 1 : form_.swept_axes == 0);
  }

  Reach reach(std::size_t slot) const {
    const Step& step = summary_.arrays[slot];
    const ArrayArgument& array = launch_.arrays[slot];
    if (form_.lanes == 1 || (step.level == Level::row && form_.lanes_sweep))
      return Reach::scattered;
    // Spread lanes share nothing, just as if there were more of them than any extent.
    const bool is_spread = form_.spacing == Spacing::spread;
    const std::int64_t lanes = is_spread ? std::numeric_limits<std::int64_t>::max() : form_.lanes;
    const Reach best = best_reach(launch_, array, lane_axes(), lanes);
    if (best == Reach::repeated) return step.kind == StepKind::store ? Reach::scattered : best;
    if (is_spread || step.kind == StepKind::iota) return Reach::scattered;
    if (step.kind != StepKind::gather || best == Reach::scattered) return best;
    return form_.spacing == Spacing::aligned ? Reach::packed : Reach::scattered;
  }

  void choose_team() {
    constexpr std::int64_t group_size = plan_group_size;
    const std::int64_t slots = ceil_divide(launch_.rows(), row_lanes());
    const std::int64_t rounds = ceil_divide(launch_.row_length(), round_length());
    std::int64_t team = std::min(power_of_two_above(rounds), group_size);
    if (geometry_.team_is_strided) {
      const std::int64_t width = is_packed_tile() ? tile_threads : column_threads;
      team = std::min(team, group_size / std::min(width, power_of_two_above(slots)));
    } else {
      // With rows to spare, smaller teams spend less of their time on combining.
      while (team > least_row_team && rounds < few_rounds / 2 * team &&
             slots * team > wanted_groups * group_size)
        team /= 2;
    }
    geometry_.team_size = team;
    geometry_.row_blocks = ceil_divide(slots, group_size / team);
  }

  void choose_parts() {
    const std::int64_t step = geometry_.team_size * round_length();
    const std::int64_t rounds = ceil_divide(launch_.row_length(), step);
    std::int64_t parts = 1;
    if (!summary_.reduces()) {
      parts = rounds;
    } else if (rounds > few_rounds) {
      const bool is_full = geometry_.row_blocks >= wanted_groups / 2;
      parts = is_full ? 1 : std::min(ceil_divide(wanted_groups, geometry_.row_blocks), rounds / 2);
      parts = std::max(parts, ceil_divide(rounds, max_rounds));
    }
    geometry_.part_length = ceil_divide(rounds, parts) * step;
    geometry_.parts = ceil_divide(launch_.row_length(), geometry_.part_length);
    form_.is_partial = summary_.reduces() && geometry_.parts > 1;
  }

  const Summary& summary_;
  Launch& launch_;
  Form& form_;
  Geometry& geometry_;
  const ArrayArgument* lead_;
};

}  // namespace

std::string Form::key() const {
  std::string text;
  const auto add = [&](auto... fields) { ((text += static_cast<char>(fields)), ...); };
  add(row_axes, swept_axes, lanes_sweep, is_partial, lanes, unroll, spacing);
  for (const Reach reach : reaches) add(reach);
  return text;
}

void order_rows(const Summary& summary, Launch& launch) {
  if (launch.row_axes < 2) return;
  if (sort_axes(launch, lead_array(summary, launch), {0, launch.row_axes})) launch.simplify();
}

Traversal choose_traversal(const Summary& summary, Launch launch) {
  Traversal traversal{.launch = std::move(launch), .form = {}, .geometry = {}};
  const Chooser chooser(summary, traversal);
  return traversal;
}

}  // namespace trine::detail::gpu
