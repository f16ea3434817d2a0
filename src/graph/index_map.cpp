#include "graph/index_map.hpp"

namespace trine::detail {

Composition compose(const Shape& space, const Strides& access, std::int64_t offset,
                    const Shape& shape, const Strides& strides) {
  using enum Composition::Outcome;
  Composition result;
  result.strides.resize(space.size(), 0);
  // Take the axes of `shape` from the last, in runs along which the operand is evenly spaced. An
  // axis of the space belongs to the run whose positions it steps through, and must stay in it.
  std::int64_t unit = 1;
  for (std::size_t axis = shape.size(); axis > 0;) {
    std::int64_t length = 1;
    std::int64_t stride = 0;
    for (; axis > 0; --axis) {
      if (length == 1) stride = strides[axis - 1];
      if (shape[axis - 1] != 1 && strides[axis - 1] != stride * length) break;
      length *= shape[axis - 1];
    }
    std::int64_t reach = offset / unit % length;
    result.offset += reach * stride;
    for (std::size_t k = 0; k < space.size(); ++k) {
      if (access[k] < unit || access[k] >= unit * length) continue;
      if (access[k] % unit != 0) return {impossible};
      const std::int64_t step = access[k] / unit;
      if (step * space[k] > length && length % step == 0 && space[k] % (length / step) == 0) {
        return {.outcome = needs_split, .split_axis = k, .split_factor = length / step};
      }
      reach += (space[k] - 1) * step;
      result.strides[k] = step * stride;
    }
    if (reach >= length) return {impossible};
    unit *= length;
  }
  return result;
}

}  // namespace trine::detail
