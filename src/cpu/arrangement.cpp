#include "cpu/arrangement.hpp"

#include "cpu/lower.hpp"

namespace trine::detail::cpu {

std::string to_string(const Arrangement& arrangement) {
  return to_string(arrangement.tiling) + to_string(*arrangement.code);
}

Arranger::Arranger(const Plan& plan) : plan_(plan), general_(lower(plan)) {}

Arrangement Arranger::arrange(const Launch& launch) {
  constexpr std::int64_t worth_a_variant = 2048;
  const bool is_large = element_count(launch.extents) >= worth_a_variant;
  Roles roles = is_large ? find_records(general_, launch) : Roles{};
  Arrangement arrangement{.code = &general_, .tiling = choose_tiling(general_, launch, roles)};
  const Tiling& tiling = arrangement.tiling;
  arrangement.capacity =
      tiling.tile.rows *
      (tiling.is_by_rows ? round_up(tiling.tile.columns, granule) : tiling.tile.columns);
  if (is_large && tiling.moving_axis != no_axis) {
    mark_steady(roles, general_, launch, tiling.moving_axis);
    arrangement.streams = find_streams(general_, launch, tiling);
  }
  if (!roles.is_empty()) arrangement.code = &variant(roles);
  return arrangement;
}

const Code& Arranger::variant(const Roles& roles) {
  const std::scoped_lock lock(mutex_);
  const auto found = variants_.find(roles);
  if (found != variants_.end()) return found->second;
  return variants_.emplace(roles, lower(plan_, roles)).first->second;
}

}  // namespace trine::detail::cpu
