#include "backend/plan.hpp"

#include <algorithm>
#include <cstring>
#include <type_traits>

#include "backend/maps.hpp"
#include "core/text.hpp"

namespace trine::detail {

namespace {

std::string describe(const Step& step) {
  std::string operands;
  for (std::size_t i = 0; i < step.operand_count; ++i) {
    operands += text_of(i > 0 ? ", v" : "v", step.operands[i]);
  }
  switch (step.kind) {
    case StepKind::constant: return text_of("constant ", step.slot);
    case StepKind::load: return text_of("load array ", step.slot);
    case StepKind::iota: return text_of("iota ", step.slot);
    case StepKind::gather: return text_of("gather array ", step.slot, " at ", operands);
    case StepKind::map: return text_of(map_name(step), '(', operands, ')');
    case StepKind::reduce: return text_of("reduce ", name(step.reduction), '(', operands, ')');
    default: return text_of("store ", operands, " to array ", step.slot);
  }
}

void swap_axes(Launch& launch, std::size_t a, std::size_t b) {
  std::swap(launch.extents[a], launch.extents[b]);
  for (ArrayArgument& array : launch.arrays) std::swap(array.strides[a], array.strides[b]);
}

void order_reduced_axes(Launch& launch) {
  if (launch.arrays.empty()) return;
  const Strides& strides = launch.arrays[0].strides;
  for (std::size_t next = launch.row_axes + 1; next < launch.extents.size(); ++next) {
    for (std::size_t axis = next; axis > launch.row_axes; --axis) {
      if (strides[axis - 1] == 0 || std::abs(strides[axis - 1]) >= std::abs(strides[axis])) break;
      swap_axes(launch, axis - 1, axis);
    }
  }
}

// Keeps the axes longer than 1, joining each to the one before where `merge` allows.
void compact_axes(Launch& launch, bool merge) {
  std::size_t kept = 0;
  std::size_t kept_rows = 0;
  for (std::size_t axis = 0; axis < launch.extents.size(); ++axis) {
    const std::int64_t extent = launch.extents[axis];
    if (extent == 1) continue;
    const bool is_row = axis < launch.row_axes;
    const auto continues = [&](const ArrayArgument& array) {
      return array.strides[kept - 1] == array.strides[axis] * extent;
    };
    if (merge && kept > (is_row ? 0 : kept_rows) && std::ranges::all_of(launch.arrays, continues)) {
      launch.extents[kept - 1] *= extent;
    } else {
      launch.extents[kept++] = extent;
    }
    for (ArrayArgument& array : launch.arrays) array.strides[kept - 1] = array.strides[axis];
    if (is_row) kept_rows = kept;
  }
  launch.row_axes = kept_rows;
  launch.extents.resize(kept);
  for (ArrayArgument& array : launch.arrays) array.strides.resize(kept);
}

}  // namespace

bool Plan::reduces() const {
  return std::ranges::any_of(steps, [](const Step& step) { return step.kind == StepKind::reduce; });
}

bool Plan::is_row_plan() const {
  return std::ranges::any_of(steps, [&](const Step& step) {
    const auto is_row = [&](std::uint16_t operand) { return steps[operand].level == Level::row; };
    return step.level == Level::element &&
           std::any_of(step.operands.begin(), step.operands.begin() + step.operand_count, is_row);
  });
}

std::vector<std::uint8_t> Plan::stages() const {
  std::vector<std::uint8_t> result;
  result.reserve(steps.size());
  for (const Step& step : steps) {
    std::uint8_t stage = 0;
    for (std::size_t i = 0; i < step.operand_count; ++i) {
      stage = std::max(stage, result[step.operands[i]]);
    }
    result.push_back(step.kind == StepKind::reduce ? stage + 1 : stage);
  }
  return result;
}

std::size_t Plan::hash() const {
  static_assert(std::has_unique_object_representations_v<Step> && sizeof(Step) == 32);
  constexpr std::uint64_t odd = 0x9E3779B97F4A7C15U;
  std::uint64_t state = steps.size();
  for (const Step& step : steps) {
    std::array<std::uint64_t, 4> words{};
    std::memcpy(words.data(), &step, sizeof(Step));
    state = (state ^ words[0] ^ ((words[2] + (words[1] ^ words[3]) * odd) * odd)) * odd;
    state ^= state >> 29U;
  }
  return state;
}

std::string to_string(const Plan& plan) {
  std::string text;
  for (std::size_t position = 0; position < plan.steps.size(); ++position) {
    const Step& step = plan.steps[position];
    if (step.kind != StepKind::store) text += text_of('v', position, ": ", step.dtype, " = ");
    text += text_of(describe(step), step.level == Level::row ? "  (each row)\n" : "\n");
  }
  return text;
}

std::int64_t Launch::rows() const {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < row_axes; ++axis) count *= extents[axis];
  return count;
}

std::int64_t Launch::row_length() const {
  std::int64_t count = 1;
  for (std::size_t axis = row_axes; axis < extents.size(); ++axis) count *= extents[axis];
  return count;
}

void Launch::simplify() {
  if (extents.size() > row_axes + 1) {
    compact_axes(*this, false);
    order_reduced_axes(*this);
  }
  compact_axes(*this, true);
}

}  // namespace trine::detail
