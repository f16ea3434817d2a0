// The loop that LU and QR share.
#pragma once

#include <algorithm>

#include "cpu/routines/linalg/tasks.hpp"

namespace trine::detail::cpu {

/// A range of columns.
struct Columns {
  int end() const { return first + count; }

  int first;
  int count;
};

/// How many columns to factorise at a time. Wide panels make faster products, but one thread does
/// work in proportion to the width, which many others would wait for.
inline int panel_width(int steps) {
  if (steps < 256) return 32;
  return steps < std::max(1024, 256 * machine_cores()) ? 64 : 128;
}

/// Calls factorise(panel) on each panel of the first `steps` columns, and update(panel, columns) on
/// slices of all that lie to its right. One thread updates and factorises the next panel while the
/// others update the rest, so that they seldom wait for it.
template <class Factorise, class Update>
void sweep_panels(int rows, int columns, int steps, const Factorise& factorise,
                  const Update& update) {
  const int width = panel_width(steps);
  Columns panel{0, std::min(width, steps)};
  factorise(panel);
  while (panel.count > 0 && panel.end() < columns) {
    const Columns next{panel.end(), std::min(width, steps - panel.end())};
    const int rest = columns - next.end();
    const double products = 1.0 * (rows - panel.first) * panel.count * rest;
    const Slices slices(rest, products, rest < 128 * machine_cores() ? 2 : 3);
    const auto task = [&](int index) {
      if (index > 0) {
        update(panel, Columns{next.end() + slices.first(index - 1), slices.size(index - 1)});
      } else if (next.count > 0) {
        update(panel, next);
        factorise(next);
      }
    };
    run_tasks(1 + slices.count(), task);
    panel = next;
  }
}

}  // namespace trine::detail::cpu
