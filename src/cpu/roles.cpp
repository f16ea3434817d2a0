#include "cpu/roles.hpp"

#include <algorithm>
#include <cstdlib>
#include <limits>

namespace trine::detail::cpu {

namespace {

// The most fields that fit between the array's elements.
std::int64_t room_for_fields(const ArrayArgument& array) {
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (const std::int64_t stride : array.strides) {
    if (stride != 0) least = std::min(least, std::abs(stride));
  }
  if (least == std::numeric_limits<std::int64_t>::max()) return 1;
  return std::min<std::int64_t>(least, Role::max_fields);
}

// The loads and stores that could be fields, in order of their offsets.
std::vector<Traffic> strided_traffic(const Code& code, const Launch& launch) {
  std::vector<Traffic> strided;
  for (const Traffic& each : code.traffic) {
    if ((each.action == Action::load || each.action == Action::store) && !each.is_for_rows &&
        each.access.is_plain() && room_for_fields(launch.arrays[each.access.slot]) > 1) {
      strided.push_back(each);
    }
  }
  std::ranges::stable_sort(
      strided, {}, [&](const Traffic& each) { return launch.arrays[each.access.slot].offset; });
  return strided;
}

}  // namespace

Roles find_records(const Code& code, const Launch& launch) {
  const std::vector<Traffic> strided = strided_traffic(code, launch);
  Roles roles;
  std::vector<std::uint16_t> slots;
  for (const Traffic& first : strided) {
    if (roles.at(first.access.slot).fields > 1) continue;
    const ArrayArgument& leader = launch.arrays[first.access.slot];
    const std::int64_t room = room_for_fields(leader);
    slots = {first.access.slot};
    for (const Traffic& next : strided) {
      const ArrayArgument& array = launch.arrays[next.access.slot];
      if (array.offset == leader.offset + std::ssize(slots) && std::ssize(slots) < room &&
          array.storage == leader.storage && array.strides == leader.strides &&
          next.action == first.action && next.access.format == first.access.format &&
          roles.at(next.access.slot).fields == 1) {
        slots.push_back(next.access.slot);
      }
    }
    if (slots.size() == 1) continue;
    roles.arrays.resize(launch.arrays.size());
    for (std::size_t field = 0; field < slots.size(); ++field) {
      roles.arrays[slots[field]] = {slots[0], static_cast<std::uint8_t>(field),
                                    static_cast<std::uint8_t>(slots.size())};
    }
  }
  return roles;
}

void mark_steady(Roles& roles, const Code& code, const Launch& launch, std::size_t axis) {
  for (const Traffic& each : code.traffic) {
    if (each.is_for_rows) continue;
    if (each.action == Action::repeat) {
      roles.are_rows_steady = axis >= launch.row_axes;
    } else if (launch.arrays[each.access.slot].strides[axis] == 0) {
      roles.arrays.resize(launch.arrays.size());
      roles.arrays[each.access.slot].is_steady = true;
    }
  }
}

}  // namespace trine::detail::cpu
