#include "ops/picks.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "ops/map.hpp"
#include "trine/operators.hpp"

namespace trine::detail {

Line merge_lines(std::string_view function, std::vector<Line> lines) {
  if (lines.size() == 1) return std::move(lines[0]);
  // The longest stride that serves keeps rows aligned for wide loads, and the positions small.
  std::int64_t stride = 0;
  for (const Line& line : lines) stride = std::gcd(stride, line.stride);
  Layout steps;
  for (const Line& line : lines) {
    steps.shape.push_back(line.extent);
    steps.strides.push_back(line.stride / std::max<std::int64_t>(stride, 1));
  }
  const Footprint reach = footprint(steps.shape, steps.strides, 0);
  const std::int64_t extent = reach.last - reach.first + 1;
  const DType dtype = position_dtype(function, lines[0].positions.device(), {0, extent});

  const auto term = [&](std::size_t k) {
    Tensor positions = convert(std::move(lines[k].positions), dtype);
    if (steps.strides[k] == 1) return positions;
    return std::move(positions) * (lines[k].extent == 1 ? 0 : steps.strides[k]);
  };
  Tensor positions = term(0);
  if (reach.first != 0) positions = std::move(positions) - reach.first;
  for (std::size_t k = 1; k < lines.size(); ++k) positions = std::move(positions) + term(k);
  return {std::move(positions), extent, stride, reach.first * stride};
}

Tensor gather_line(Tensor x, std::int64_t offset, const Shape& shape, const Strides& walk,
                   Line line) {
  x = view(std::move(x), {line.extent, line.stride, offset + line.offset}, Coverage::shifted);
  return Primitive(x.device(), shape, x.dtype())
      .add(x, walk)
      .add(line.positions)
      .gather(line.extent, line.stride);
}

Tensor gather(std::string_view function, Tensor x, const Shape& shape, const Strides& walk,
              std::vector<Pick> picks) {
  if (checked_size(function, shape) == 0) return empty_tensor(shape, x.dtype(), x.device());
  const Layout source = TensorAccess::layout(x);
  std::vector<Line> lines;
  lines.reserve(picks.size());
  for (Pick& pick : picks) {
    lines.push_back(
        {std::move(pick.positions), source.shape[pick.axis], source.strides[pick.axis]});
  }
  return gather_line(std::move(x), source.offset, shape, walk,
                     merge_lines(function, std::move(lines)));
}

}  // namespace trine::detail
