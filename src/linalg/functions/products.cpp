#include "trine/linalg/products.hpp"

#include <optional>
#include <utility>

#include "core/layout.hpp"
#include "core/text.hpp"
#include "linalg/matrices.hpp"
#include "ops/derivative.hpp"
#include "trine/trine.hpp"

namespace trine::linalg {

using namespace detail;

namespace {

Tensor diagonal_of_matrices(std::string_view function, Tensor x, AnyInteger offset) {
  if (x.ndim() < 2)
    fail<ValueError>(function, "a matrix needs two axes, but the shape is ", x.shape());
  return trine::diagonal(std::move(x), offset, -2, -1);
}

// The vectors of a cross product, along the last axis.
Tensor triples_along(Tensor x, Axis axis) {
  if (x.shape()[checked_axis("cross", axis.value, x.shape().size())] != 3) {
    fail<ValueError>("cross", "axis ", axis.value, " of ", x.shape(), " must have length 3");
  }
  return moveaxis(std::move(x), axis.value, -1);
}

}  // namespace

Tensor diagonal(Tensor x, AnyInteger offset) {
  return diagonal_of_matrices("diagonal", std::move(x), offset);
}

Tensor trace(Tensor x, AnyInteger offset, std::optional<DType> dtype) {
  return sum(diagonal_of_matrices("trace", std::move(x), offset), -1, {.dtype = dtype});
}

Tensor outer(Tensor a, Tensor b) {
  if (a.ndim() != 1 || b.ndim() != 1) {
    fail<ValueError>("outer", "both need one axis, but the shapes are ", a.shape(), " and ",
                     b.shape());
  }
  return trine::outer(std::move(a), std::move(b));
}

Tensor cross(Tensor a, Tensor b, Axis axis) {
  const std::vector<Tensor> u = unstack(triples_along(std::move(a), axis), -1);
  const std::vector<Tensor> v = unstack(triples_along(std::move(b), axis), -1);
  return stack({u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]},
               axis);
}

Tensor matrix_power(Tensor a, AnyInteger n) {
  if (a.ndim() < 2 || row_count(a) != column_count(a)) {
    fail<ValueError>("matrix_power", "the matrices must be square, but the shape is ", a.shape());
  }
  if (n.value == 0) {
    Tensor identity = eye(row_count(a), {.dtype = a.dtype(), .device = a.device()});
    return traced_constant(broadcast_to(std::move(identity), a.shape()), a);
  }
  auto remaining = static_cast<std::uint64_t>(n.value);
  if (n.value < 0) {
    a = inv(std::move(a));
    remaining = 0 - remaining;
  }
  for (; remaining % 2 == 0; remaining /= 2) a = matmul(a, a);
  Tensor product = a;
  for (remaining /= 2; remaining > 0; remaining /= 2) {
    a = matmul(a, a);
    if (remaining % 2 == 1) product = matmul(std::move(product), a);
  }
  return product;
}

}  // namespace trine::linalg
