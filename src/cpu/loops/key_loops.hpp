// The vector loops of sort and topk.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/sort_keys.hpp"

namespace trine::detail::cpu {

/// For real elements of one size. A code is a key from which the element's bits can be had back, so
/// it tells -0 from +0 and one NaN from another. It is a uint64 for 8 bytes and otherwise a uint32.
struct KeyLoops {
  /// For a rule with NaN last. Returns whether any element is -0 or NaN.
  bool (*encode)(void* codes, const std::byte* in, std::int64_t count, const KeyRule& rule);
  /// The inverse, which may work in place.
  void (*decode)(std::byte* out, const void* codes, std::int64_t count, const KeyRule& rule);
  /// Lists the positions from `begin` up to `end` whose key is at most `limit`, and returns how
  /// many they are.
  std::int64_t (*find)(std::uint64_t* positions, const std::byte* in, std::int64_t begin,
                       std::int64_t end, const KeyRule& rule, std::uint64_t limit);
  /// Moves the codes below the pivot to the front, and returns how many they are. `spare` has room
  /// for all the codes.
  std::int64_t (*partition)(void* codes, std::int64_t count, std::uint64_t pivot, void* spare);
};
KeyLoops find_key_loops(std::size_t itemsize);

}  // namespace trine::detail::cpu
