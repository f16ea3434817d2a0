#include "ops/nonzero.hpp"

#include <utility>

#include "backend/capture_rules.hpp"
#include "core/text.hpp"
#include "ops/map.hpp"
#include "trine/creation.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/gather.hpp"
#include "trine/operators.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

Tensor positions_as(DType dtype, Tensor x) {
  if (x.size() == 0) return empty_tensor(0, dtype, x.device());
  forbid_captured_dynamic_shape("nonzero or a mask index");
  // The routine takes any nonzero byte as true.
  if (itemsize(x.dtype()) > 1 || is_floating(x.dtype())) x = convert(std::move(x), bool_);
  const Tensor mask = ravel(contiguous(std::move(x)));
  return call_routine({&mask, 1}, [&](Backend& backend, std::span<const BufferView> views) {
    return backend.routines().compact({{nullptr, dtype, mask.shape(), {1}}, views[0]});
  });
}

}  // namespace

Tensor detail::nonzero_positions(std::string_view function, Tensor x) {
  const DType dtype = position_dtype(function, x.device(), {0, x.size()});
  return positions_as(dtype, std::move(x));
}

std::vector<Tensor> detail::unravel(Tensor positions, const Shape& shape) {
  std::vector<Tensor> indices(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 1;) {
    Tensor before = floor_divide(positions, shape[axis]);
    indices[axis] = std::move(positions) - before * shape[axis];
    positions = std::move(before);
  }
  indices[0] = std::move(positions);
  return indices;
}

std::vector<Tensor> nonzero(Tensor x) {
  if (x.ndim() == 0) fail<ValueError>("nonzero", "a 0-d tensor has no axis; reshape it first");
  const Shape shape = x.shape();
  const DType dtype = native_dtype(x.device(), int64);
  if (x.size() == 0) return std::vector(shape.size(), empty_tensor(0, dtype, x.device()));
  if (x.ndim() == 1 && dtype == int64) return {positions_as(dtype, std::move(x))};
  std::vector<Tensor> indices = unravel(nonzero_positions("nonzero", std::move(x)), shape);
  for (Tensor& along_axis : indices) along_axis = convert(std::move(along_axis), dtype);
  return indices;
}

Tensor argwhere(Tensor x) {
  const Shape shape = x.shape();
  const DType dtype = native_dtype(x.device(), int64);
  if (x.ndim() == 1) return expand_dims(std::move(nonzero(std::move(x))[0]), 1);
  Tensor positions = expand_dims(nonzero_positions("argwhere", std::move(x)), 1);
  if (positions.size() == 0 || shape.empty()) {
    return empty_tensor({positions.size(), shape.size()}, dtype, positions.device());
  }
  const TensorOptions like{positions.dtype(), positions.device()};
  Tensor steps = floor_divide(std::move(positions), array(contiguous_strides(shape), like));
  return convert(std::move(steps) % array(shape, like), dtype);
}

}  // namespace trine
