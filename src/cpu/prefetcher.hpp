// Fetching later tiles from memory while the present one is computed.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "cpu/scratch.hpp"

namespace trine::detail::cpu {

/// A tile's first loop reads all its inputs and its last writes the outputs, so memory would be
/// idle during the others. This spreads the traffic over all of them.
class Prefetcher {
 public:
  /// `loops` is the number of calls to `step` for each tile.
  explicit Prefetcher(std::int64_t loops) : loops_(loops) {}

  /// Notes a stretch of an array that this tile uses. The next tile will fetch the one after next.
  void note(const std::byte* address, std::int64_t bytes) {
    if (noted_ == capacity) return;
    streams_[1 - side_][noted_++] = {reinterpret_cast<std::uintptr_t>(address) + 2 * bytes,
                                     ceil_divide(bytes, loops_ * cache_line)};
  }

  void begin_tile() {
    side_ = 1 - side_;
    active_ = noted_;
    noted_ = 0;
  }

  void step() {
    for (std::size_t i = 0; i < active_; ++i) {
      auto& [next, lines] = streams_[side_][i];
      for (std::int64_t line = 0; line < lines; ++line, next += cache_line) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): it may lie past the array, which is harmless.
        __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);
      }
    }
  }

 private:
  static constexpr std::size_t capacity = 8;
  struct Stream {
    std::uintptr_t next;
    std::int64_t lines;  // For each step.
  };

  std::int64_t loops_;
  std::array<std::array<Stream, capacity>, 2> streams_;
  std::size_t side_ = 0;
  std::size_t active_ = 0;
  std::size_t noted_ = 0;
};

}  // namespace trine::detail::cpu
