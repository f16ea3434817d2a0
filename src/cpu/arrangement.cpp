#include "cpu/arrangement.hpp"

#include <algorithm>

#include "cpu/lower.hpp"

namespace trine::detail::cpu {

namespace {

bool has_sum_of_products(const Plan& plan) {
  return std::ranges::any_of(plan.steps,
                             [&](const Step& step) { return sums_product(plan, step); });
}

// Narrow tiles, and padded ones that reduce along both axes, are laid out anew before their fold.
bool can_fold_products(const Launch& launch, const Tiling& tiling) {
  const bool is_flat =
      (tiling.row_axis >= launch.row_axes) == (tiling.column_axis >= launch.row_axes);
  return tiling.tile.columns >= Tiling::long_row && !(is_flat && tiling.is_by_rows);
}

}  // namespace

std::string to_string(const Arrangement& arrangement) {
  return to_string(arrangement.tiling) + to_string(*arrangement.code);
}

Arranger::Arranger(const Plan& plan)
    : plan_(plan), general_(lower(plan)), sums_products_(has_sum_of_products(plan)) {}

Arrangement Arranger::arrange(const Launch& launch) {
  constexpr std::int64_t worth_a_variant = 2048;
  const bool is_large = element_count(launch.extents) >= worth_a_variant;
  Roles roles = is_large ? find_records(general_, launch) : Roles{};
  Arrangement arrangement{.code = &general_, .tiling = tiling_for(launch, roles)};
  const Tiling& tiling = arrangement.tiling;
  arrangement.capacity =
      tiling.tile.rows *
      (tiling.is_by_rows ? round_up(tiling.tile.columns, granule) : tiling.tile.columns);
  if (is_large && tiling.moving_axis != no_axis) {
    mark_steady(roles, general_, launch, tiling.moving_axis);
    roles.folds_products = sums_products_ && can_fold_products(launch, tiling);
    if (!roles.is_empty()) arrangement.code = &variant(roles);
    arrangement.streams =
        find_streams(roles.folds_products ? *arrangement.code : general_, launch, tiling);
  } else if (!roles.is_empty()) {
    arrangement.code = &variant(roles);
  }
  return arrangement;
}

Tiling Arranger::tiling_for(const Launch& launch, const Roles& roles) {
  if (launch.extents.size() < 2) return choose_tiling(general_, launch, roles);
  const auto move_alike = [](const ArrayArgument& a, const ArrayArgument& b) {
    return a.strides == b.strides && a.gather_stride == b.gather_stride;
  };
  const std::scoped_lock lock(mutex_);
  if (launch.extents != last_launch_.extents || launch.row_axes != last_launch_.row_axes ||
      roles != last_roles_ || !std::ranges::equal(launch.arrays, last_launch_.arrays, move_alike)) {
    last_tiling_ = choose_tiling(general_, launch, roles);
    last_roles_ = roles;
    last_launch_ = launch;
  }
  return last_tiling_;
}

const Code& Arranger::variant(const Roles& roles) {
  const std::scoped_lock lock(mutex_);
  const auto found = variants_.find(roles);
  if (found != variants_.end()) return found->second;
  return variants_.emplace(roles, lower(plan_, roles)).first->second;
}

}  // namespace trine::detail::cpu
