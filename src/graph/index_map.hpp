// Pushing a view through a pending node, so that the node is computed where the view reads it.
#pragma once

#include <cstddef>
#include <cstdint>

#include "trine/shape.hpp"

namespace trine::detail {

struct Composition {
  enum class Outcome : std::uint8_t {
    composed,
    needs_split,  ///< It may work once `split_axis` is split into (extent / factor, factor).
    impossible,
  };

  Outcome outcome = Outcome::composed;
  Strides strides{};
  std::int64_t offset = 0;
  std::size_t split_axis = 0;
  std::int64_t split_factor = 0;
};

/// `access` and `offset` take each point of `space` to a row-major position in `shape`, and
/// `strides` takes each point of `shape` to a position in an operand. Returns the strides and
/// offset that go the whole way. `space` has no axis of length 1, and `access` no negative stride.
Composition compose(const Shape& space, const Strides& access, std::int64_t offset,
                    const Shape& shape, const Strides& strides);

}  // namespace trine::detail
