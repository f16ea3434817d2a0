#include "ops/picks.hpp"

#include <optional>
#include <utility>

#include "ops/map.hpp"
#include "trine/operators.hpp"

namespace trine::detail {

Tensor gather(std::string_view function, Tensor x, Shape shape, const Strides& walk,
              std::vector<Pick> picks) {
  if (checked_size(function, shape) == 0) return empty_tensor(shape, x.dtype(), x.device());
  Layout source = TensorAccess::layout(x);
  Layout picked;
  for (const Pick& pick : picks) {
    picked.shape.push_back(source.shape[pick.axis]);
    picked.strides.push_back(source.strides[pick.axis]);
  }
  Tensor positions = std::move(picks[0].positions);
  if (picks.size() > 1) {
    // Several picks become one, along the stretch of memory that they can reach.
    const Footprint reach = footprint(picked.shape, picked.strides, 0);
    const DType dtype = position_dtype(function, x.device(), {0, reach.last - reach.first});
    positions = convert(std::move(positions), dtype) * picked.strides[0] - reach.first;
    for (std::size_t k = 1; k < picks.size(); ++k) {
      positions =
          std::move(positions) + convert(std::move(picks[k].positions), dtype) * picked.strides[k];
    }
    source.offset += reach.first;
    picked = {reach.last - reach.first + 1, 1};
  }
  x = view(std::move(x), std::move(source), Coverage::shifted);
  return Primitive(x.device(), std::move(shape), x.dtype())
      .add(x, walk)
      .add(positions)
      .gather(picked.shape[0], picked.strides[0]);
}

}  // namespace trine::detail
