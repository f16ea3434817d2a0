// Fetching later tiles from memory while the present one is computed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "backend/plan.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tiling.hpp"

namespace trine::detail::cpu {

/// The arrays that are worth fetching ahead, and along which axis.
struct Streams {
  static constexpr std::size_t capacity = 8;

  std::array<Access, capacity> arrays;
  std::size_t count = 0;
  std::size_t axis = no_axis;
};

/// The tiling must have a moving axis.
Streams find_streams(const Code& code, const Launch& launch, const Tiling& tiling);

/// A tile's first loop reads all its inputs and its last writes the outputs, so memory would be
/// idle during the others. This spreads the traffic over all of them, in all of the sweeps.
class Prefetcher {
 public:
  /// `loops` is the number of calls to `step` for each tile.
  Prefetcher(const Streams& streams, const Launch& launch, const Tiling& tiling,
             std::int64_t loops);

  bool is_active() const { return count_ > 0; }
  /// Starts on the tile after this one, as if `earlier_loops` had had their step.
  void begin_tile(const Place& place, std::int64_t earlier_loops);

  /// Comes before each loop.
  void step() {
    for (std::size_t i = 0; i < count_; ++i) {
      Cursor& cursor = cursors_[i];
      std::uintptr_t next = cursor.next;
      for (std::int64_t line = cursor.lines_per_step; line > 0; --line) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array, which is harmless.
        __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);
        next += cache_line;
        if (next == cursor.end) [[unlikely]] {
          cursor.end += cursor.stride;
          next = cursor.end - cursor.bytes;
        }
      }
      cursor.next = next;
    }
  }

 private:
  // Walks through stretches of `bytes`, which begin `stride` apart.
  struct Cursor {
    const ArrayArgument* array;
    std::int64_t item;
    std::uintptr_t origin;  // The array's block, moved on by one tile.
    std::int64_t bytes;
    std::int64_t stride;
    std::int64_t lines_per_step;
    std::uintptr_t next;
    std::uintptr_t end;
  };

  std::size_t count_;
  std::array<Cursor, Streams::capacity> cursors_;
};

}  // namespace trine::detail::cpu
