// Applying a scatter's items in their own order, on any number of threads.
#pragma once

#include <cstdint>

#include "backend/routines.hpp"
#include "cpu/routines/scatter_loops.hpp"

namespace trine::detail::cpu {

/// Each thread takes a part of the target and goes through all the items that fall in it, so the
/// result is that of one thread. The target has whichever dtype the loop writes.
void apply_in_order(const Scatter& job, ScatterLoop loop, std::int64_t most_threads);

/// A view of three axes from the given entry of its first and last on.
inline Batch::Side side_of(const BufferView& view, std::int64_t outer, std::int64_t inner,
                           const std::int64_t* offsets) {
  const std::int64_t start = outer * view.strides[0] + inner * view.strides[2];
  return {view.address() + start * static_cast<std::int64_t>(itemsize(view.dtype)), offsets,
          view.strides[0], view.strides[2]};
}

/// Calls `use` with a pointer to int32 or int64 positions.
template <class Function>
void with_positions(const BufferView& positions, const Function& use) {
  if (positions.dtype == int32) {
    use(reinterpret_cast<const std::int32_t*>(positions.address()));
  } else {
    use(reinterpret_cast<const std::int64_t*>(positions.address()));
  }
}

}  // namespace trine::detail::cpu
