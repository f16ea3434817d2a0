// What a launch's layout lets its code do better.
#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "backend/plan.hpp"
#include "cpu/code.hpp"

namespace trine::detail::cpu {

/// Loads, or stores, with equal strides at neighbouring places of one block are the fields of a
/// record, such as the three colours of a pixel. They are moved together, by shuffles.
struct Role {
  static constexpr std::size_t max_fields = 32;

  std::uint16_t record = 0;  ///< The slot of the first field.
  std::uint8_t field = 0;
  std::uint8_t fields = 1;
  bool is_steady = false;  ///< Whether the array stands still along Tiling::moving_axis.

  friend auto operator<=>(const Role&, const Role&) = default;
};

struct Roles {
  std::vector<Role> arrays;  ///< One for each slot, or none if none is special.
  bool are_rows_steady = false;
  bool folds_products = false;  ///< Whether the tiles suit a sum that takes two factors.

  Role at(std::size_t slot) const { return arrays.empty() ? Role{} : arrays[slot]; }
  Role of(const Step& step) const {
    const bool has_array = step.kind != StepKind::constant && step.kind != StepKind::map &&
                           step.kind != StepKind::reduce;
    return has_array ? at(step.slot) : Role{};
  }
  bool is_empty() const { return arrays.empty() && !are_rows_steady && !folds_products; }

  friend auto operator<=>(const Roles&, const Roles&) = default;
};

/// Roles with no steady array.
Roles find_records(const Code& code, const Launch& launch);
/// Marks what stands still along an axis.
void mark_steady(Roles& roles, const Code& code, const Launch& launch, std::size_t axis);

}  // namespace trine::detail::cpu
