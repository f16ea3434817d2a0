// A naive array of wrapping int32, which shares no code with the library.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace trine::test {

using Point = std::vector<std::int64_t>;

/// Calls `visit` with every index of the shape, in row-major order.
inline void for_each_point(const Point& shape, const std::function<void(const Point&)>& visit) {
  for (const std::int64_t extent : shape) {
    if (extent == 0) return;
  }
  Point point(shape.size());
  for (;;) {
    visit(point);
    std::size_t axis = shape.size();
    while (axis > 0 && ++point[axis - 1] == shape[axis - 1]) point[--axis] = 0;
    if (axis == 0) return;
  }
}

struct Model {
  Point shape;
  std::vector<std::int32_t> values;

  static Model generate(const Point& shape,
                        const std::function<std::int64_t(const Point&)>& value_at) {
    Model model{shape, {}};
    for_each_point(shape, [&](const Point& point) {
      model.values.push_back(static_cast<std::int32_t>(value_at(point)));
    });
    return model;
  }

  /// The place of an index into any shape that this one broadcasts to.
  std::size_t place(const Point& point) const {
    std::int64_t position = 0;
    const std::size_t lead = point.size() - shape.size();
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      position = position * shape[axis] + (shape[axis] == 1 ? 0 : point[lead + axis]);
    }
    return static_cast<std::size_t>(position);
  }
  std::int64_t at(const Point& point) const { return values[place(point)]; }
};

}  // namespace trine::test
