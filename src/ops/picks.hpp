// The gather that take, tensor indices, roll and pad all come down to.
#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include "trine/tensor.hpp"

namespace trine::detail {

/// Positions along one axis, as int32 or int64 that broadcast to the result.
struct Pick {
  std::size_t axis;
  Tensor positions;
};

/// A pending tensor of the given shape, whose elements are x's at the picked positions. `walk` has
/// x's stride for each axis of the result that runs along an axis of x that is not picked, and 0
/// for the others. A single pick's positions may be negative, and are checked as the kernel runs.
/// Those of several picks must be from 0 to their axis's last.
Tensor gather(std::string_view function, Tensor x, Shape shape, const Strides& walk,
              std::vector<Pick> picks);

}  // namespace trine::detail
