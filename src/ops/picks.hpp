// The gather that take, tensor indices, roll and pad all come down to.
#pragma once

#include <cstddef>
#include <cstdint>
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
Tensor gather(std::string_view function, Tensor x, const Shape& shape, const Strides& walk,
              std::vector<Pick> picks);

/// Positions among `extent` places that lie `stride` apart, the first of them `offset` from the
/// start of a view.
struct Line {
  Tensor positions;
  std::int64_t extent = 1;
  std::int64_t stride = 0;
  std::int64_t offset = 0;
};

/// The sum of one or more lines that have no offset, as one line through all that they can reach.
/// Unless there is only one, no position may be negative.
Line merge_lines(std::string_view function, std::vector<Line> lines);

/// `gather` along a line through the elements of x that start at `offset` in its memory.
Tensor gather_line(Tensor x, std::int64_t offset, const Shape& shape, const Strides& walk,
                   Line line);

}  // namespace trine::detail
