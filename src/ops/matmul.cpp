#include "trine/products.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/text.hpp"
#include "ops/map.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

Shape batch_of(const Shape& shape) {
  Shape batch = shape;
  batch.resize(shape.size() < 2 ? 0 : shape.size() - 2);
  return batch;
}

Shape with_matrix(Shape batch, std::int64_t rows, std::int64_t columns) {
  batch.push_back(rows);
  batch.push_back(columns);
  return batch;
}

// Whether the matrices lie in rows along `inner`. If so, gives axes of length 1 strides to match.
bool align_rows(Layout& layout, std::size_t outer, std::size_t inner) {
  const Shape& shape = layout.shape;
  Strides& strides = layout.strides;
  if (shape[inner] > 1 && strides[inner] != 1) return false;
  if (shape[outer] > 1 && strides[outer] < shape[inner]) return false;
  strides[inner] = 1;
  if (shape[outer] == 1) strides[outer] = shape[inner];
  return true;
}

// x in one of the two layouts that the routine takes, copied only if it is in neither.
Tensor as_matrices(Tensor x) {
  const std::size_t last = x.shape().size() - 1;
  Layout layout = TensorAccess::layout(x);
  if (!align_rows(layout, last - 1, last) && !align_rows(layout, last, last - 1)) {
    x = contiguous(std::move(x));
    layout = TensorAccess::layout(x);
    align_rows(layout, last - 1, last);
  }
  return view(std::move(x), std::move(layout), Coverage::whole);
}

// Matrices that lie one under another and share their b are one tall matrix, whose product runs far
// better than many short ones. Takes the last batch axes of both views into a's rows where it can.
void join_batches_to_rows(BufferView& a, BufferView& b) {
  const auto without = [](const Shape& values, std::size_t axis) {
    Shape rest = values;
    std::copy(values.begin() + axis + 1, values.end(), rest.begin() + axis);
    rest.resize(values.size() - 1);
    return rest;
  };
  while (a.shape.size() > 2) {
    const std::size_t axis = a.shape.size() - 3;
    const std::int64_t count = a.shape[axis];
    const std::int64_t rows = a.shape[axis + 1];
    Layout tall{without(a.shape, axis), without(a.strides, axis), a.offset};
    tall.shape[axis] *= count;
    if (count > 1) {
      if (rows == 1) tall.strides[axis] = a.strides[axis];
      if (b.strides[axis] != 0 || a.strides[axis] != rows * tall.strides[axis]) return;
      if (!align_rows(tall, axis, axis + 1) && !align_rows(tall, axis + 1, axis)) return;
    }
    a.shape = tall.shape;
    a.strides = tall.strides;
    b.shape = without(b.shape, axis);
    b.strides = without(b.strides, axis);
  }
}

// Both have one dtype and at least two axes, and neither is empty.
Tensor multiply_matrices(Tensor a, Tensor b, const Shape& batch) {
  const std::int64_t rows = a.shape(-2);
  const std::int64_t depth = a.shape(-1);
  const std::int64_t columns = b.shape(-1);
  const std::array operands{
      broadcast_to(as_matrices(std::move(a)), with_matrix(batch, rows, depth)),
      broadcast_to(as_matrices(std::move(b)), with_matrix(batch, depth, columns))};
  return call_routine(operands, [&](Backend& backend, std::span<const BufferView> views) {
    Matmul product{views[0], views[1], {}};
    join_batches_to_rows(product.a, product.b);
    Shape shape = product.a.shape;
    shape.back() = columns;
    product.out = backend.allocate(views[0].dtype, shape);
    backend.routines().matmul(product);
    return product.out;
  });
}

// The result's shape, in which a vector's extra axis does not show.
Shape product_shape(const Shape& a, const Shape& b, Shape& batch) {
  if (a.empty() || b.empty()) {
    fail<ValueError>("matmul", "shapes ", a, " and ", b, " must both have an axis; scale with *");
  }
  const std::int64_t depth = b[b.size() < 2 ? 0 : b.size() - 2];
  if (a.back() != depth) {
    fail<ValueError>("matmul", "inner sizes differ: ", a, " has ", a.back(), " columns, ", b,
                     " has ", depth, " rows");
  }
  batch = batch_of(a);
  broadcast_into("matmul (batch axes)", batch, batch_of(b));
  Shape shape = batch;
  if (a.size() > 1) shape.push_back(a[a.size() - 2]);
  if (b.size() > 1) shape.push_back(b.back());
  checked_size("matmul", shape);
  return shape;
}

}  // namespace

Tensor matmul(Tensor a, Tensor b) {
  const DType dtype = common_dtype("matmul", a, b);
  Shape batch;
  const Shape shape = product_shape(a.shape(), b.shape(), batch);
  if (a.size() == 0 || b.size() == 0) return fill("matmul", {a.device(), shape}, dtype, 0);
  if (a.ndim() == 1) a = expand_dims(std::move(a), 0);
  if (b.ndim() == 1) b = expand_dims(std::move(b), 1);
  // A float32 sum of zeros and ones is nonzero exactly if one of them is.
  const DType computed = dtype == bool_ ? float32 : dtype;
  Tensor product =
      multiply_matrices(convert(std::move(a), computed), convert(std::move(b), computed), batch);
  return convert(reshape(std::move(product), shape), dtype);
}

}  // namespace trine
