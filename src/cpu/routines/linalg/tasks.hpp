// Sharing one large matrix among the pool's threads. The cuts depend on the shapes and on the
// machine's cores, never on the thread count, and so do the results.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>
#include <cstdint>

#include "backend/interruption.hpp"
#include "backend/settings.hpp"
#include "core/layout.hpp"
#include "cpu/parallel.hpp"

namespace trine::detail::cpu {

/// A product with a vector reads an element for each multiplication, which costs this many.
inline constexpr double streaming_cost = 16;

/// Calls task(0), task(1) and so on, each on the next thread that is free.
template <class Task>
void run_tasks(int count, const Task& task) {
  std::atomic<int> next = 0;
  parallel_for(count, 1, [&](std::int64_t /*begin*/, std::int64_t /*end*/) {
    for (int index = next++; index < count; index = next++) {
      check_for_interruption();
      task(index);
    }
  });
}

/// An extent in slices: `each` for a core, if they are worth so many multiplications.
struct Slices {
  Slices(int whole, double products, int each = 1) : extent(whole) {
    constexpr double products_worth_sharing = 1 << 18;
    const double wanted = machine_cores() == 1 ? 1 : each * machine_cores();
    const auto pieces =
        static_cast<int>(std::clamp(products / products_worth_sharing, 1.0, wanted));
    width = static_cast<int>(round_up<std::int64_t>(std::max(1, ceil_divide(extent, pieces)), 16));
  }

  int count() const { return ceil_divide(extent, width); }
  int first(int slice) const { return slice * width; }
  int size(int slice) const { return std::min(width, extent - first(slice)); }
  /// Calls body(first, size) for each.
  template <class Body>
  void run(const Body& body) const {
    run_tasks(count(), [&](int slice) { body(first(slice), size(slice)); });
  }

  int extent;
  int width;
};

/// Where to cut the columns of a lower triangle into parts of equal area.
inline int triangle_cut(int order, int part, int parts) {
  if (part == parts) return order;
  return static_cast<int>(order * (1 - std::sqrt(1 - 1.0 * part / parts))) / 8 * 8;
}

}  // namespace trine::detail::cpu
