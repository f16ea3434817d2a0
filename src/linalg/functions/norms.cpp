#include "trine/linalg/norms.hpp"

#include <cmath>
#include <limits>
#include <utility>

#include "core/layout.hpp"
#include "core/text.hpp"
#include "linalg/functions/singular_values.hpp"
#include "linalg/matrices.hpp"
#include "ops/derivative.hpp"
#include "trine/trine.hpp"

namespace trine::detail {

namespace {

constexpr double infinite_order = std::numeric_limits<double>::infinity();

// Scaling by a power of two changes no digit, and these keep the largest squares far from both ends
// of the range.
Tensor euclidean_norm(const Tensor& x, const Axes& axes) {
  const bool is_double = real_dtype(x.dtype()) == float64;
  const double threshold = is_double ? 0x1p400 : 0x1p40;
  const double factor = is_double ? 0x1p700 : 0x1p90;
  const bool has_parts = is_complex(x.dtype());
  const Tensor largest =
      max(has_parts ? maximum(abs(real(x)), abs(imag(x))) : abs(x), axes, keepdims);
  const auto scale = [&](double if_large) {
    return where(largest > threshold, if_large,
                 where(largest < 1 / threshold, 1 / if_large, ones_like(largest)));
  };
  Tensor squares = square(real(x) * scale(1 / factor));
  if (has_parts) squares += square(imag(x) * scale(1 / factor));
  return sqrt(sum(std::move(squares), axes, keepdims)) * scale(factor);
}

// The modulus that counts the most is divided out, so the sum lies between 1 and the count.
Tensor power_norm(const Tensor& x, const Axes& axes, double p) {
  const Tensor leading = p > 0 ? max(abs(x), axes, keepdims) : min(abs(x), axes, keepdims);
  const Tensor root = pow(sum(pow(abs(x) / leading, p), axes, keepdims), 1 / p);
  return where((leading > 0) & isfinite(leading), leading * root, leading);
}

// The derivative of a p-norm for each element. Nothing in it overflows, as the chain rule would.
Tensor norm_slopes(const Tensor& x, const Tensor& length, double p) {
  Tensor ratios = where(length == 0, 0, x / where(length == 0, 1, length));
  if (p == 2) return ratios;
  return ratios * pow(where(ratios == 0, 1, abs(ratios)), p - 2);
}

// With the axes kept, for elements and a finite p that is not 0.
Tensor smooth_norm(Tensor x, const Axes& axes, double p) {
  if (!is_traced(x)) return p == 2 ? euclidean_norm(x, axes) : power_norm(x, axes, p);
  return differentiate_one(
      {.name = "vector_norm",
       .compute = [axes,
                   p](Tensors& in) { return tensors(smooth_norm(std::move(in[0]), axes, p)); },
       .keeps = {.inputs = 1, .outputs = true},
       .backward =
           [p](BackwardPass& pass) {
             pass.give(0, norm_slopes(pass.input(0), pass.output(), p) * pass.cotangent());
           },
       .forward =
           [axes, p](ForwardPass& pass) {
             const Tensor slopes = norm_slopes(pass.input(0), pass.output(), p);
             return tensors(sum(real(conj(slopes) * pass.tangent(0)), axes, keepdims));
           }},
      tensors(std::move(x)));
}

// With the axes kept.
Tensor norm_of_floats(Tensor x, const Axes& axes, double p) {
  if (p == 0) {
    return traced_constant(sum(x != 0, axes, {.dtype = real_dtype(x.dtype()), .keepdims = true}),
                           x);
  }
  if (p == -infinite_order || (p < 0 && x.size() == 0)) return min(abs(x), axes, keepdims);
  if (p == 1 || x.size() == 0) return sum(abs(std::move(x)), axes, keepdims);
  if (p == infinite_order) return max(abs(std::move(x)), axes, keepdims);
  return smooth_norm(std::move(x), axes, p);
}

// A norm that was taken in float32 goes back to a narrower operand's dtype.
Tensor in_precision_of(DType given, Tensor length) {
  return is_narrow_float(given) ? std::move(length).astype(given) : length;
}

// The largest of the values along the last axis if `order` is positive, and else the smallest.
Tensor extreme_value(Tensor values, double order) {
  return linalg::vector_norm(std::move(values), -1, {.ord = std::copysign(infinite_order, order)});
}

Tensor nuclear_norm(const Tensor& x) {
  // The vectors of a zero singular value are arbitrary. Without them the subgradient is the least.
  const Tensor values = linalg::svdvals(x);
  return sum(where(is_significant("matrix_norm", x, values, {}), values, detach(values)), -1);
}

Tensor norm_of_matrices(std::string_view function, const Tensor& x, const linalg::NormOrder& ord) {
  if (const auto* named = std::get_if<linalg::NamedNorm>(&ord.value)) {
    return *named == linalg::NamedNorm::nuclear ? nuclear_norm(x)
                                                : linalg::vector_norm(x, {-2, -1});
  }
  const double p = std::get<double>(ord.value);
  if (std::abs(p) == 1) return extreme_value(sum(abs(x), -2), p);
  if (std::abs(p) == 2) return extreme_value(linalg::svdvals(x), p);
  if (std::isinf(p)) return extreme_value(sum(abs(x), -1), p);
  fail<ValueError>(function, "a matrix has no norm of order ", p,
                   "; the orders are Frobenius, nuclear, and plus or minus 1, 2 or infinity");
}

}  // namespace

}  // namespace trine::detail

namespace trine::linalg {

using namespace detail;

NormOrder::NormOrder(double p) : value(p) {}
NormOrder::NormOrder(NamedNorm name) : value(name) {}

Tensor vector_norm(Tensor x, const Axes& axes, const VectorNormOptions& options) {
  if (std::isnan(options.ord)) fail<ValueError>("vector_norm", "the order is NaN");
  const AxisSet reduced = checked_axes("vector_norm", axes, x.shape().size());
  Shape kept;
  for (std::size_t axis = 0; axis < x.shape().size(); ++axis) {
    if (!has_axis(reduced, axis)) {
      kept.push_back(x.shape()[axis]);
    } else if (x.shape()[axis] == 0 && options.ord < 0) {
      fail<ValueError>("vector_norm", "order ", options.ord, " needs elements, but axis ", axis,
                       " of ", x.shape(), " is empty");
    }
  }
  const DType given = x.dtype();
  const DType dtype = factoring_dtype(given, x.device());
  Tensor length = norm_of_floats(std::move(x).astype(dtype), axes, options.ord);
  if (!options.keepdims) length = reshape(std::move(length), kept);
  return in_precision_of(given, std::move(length));
}

Tensor matrix_norm(Tensor x, const MatrixNormOptions& options) {
  const DType given = x.dtype();
  Tensor length =
      norm_of_matrices("matrix_norm", as_matrices("matrix_norm", std::move(x)), options.ord);
  if (options.keepdims) length = expand_dims(std::move(length), {-2, -1});
  return in_precision_of(given, std::move(length));
}

Tensor norm(Tensor x, const Axes& axes, const NormOptions& options) {
  if (!options.ord) return vector_norm(std::move(x), axes, {.keepdims = options.keepdims});
  checked_axes("norm", axes, x.shape().size());
  const std::size_t count = axes.is_all() ? x.shape().size() : axes.list().size();
  const double* p = std::get_if<double>(&options.ord->value);
  if (count == 1 && p != nullptr) return vector_norm(std::move(x), axes, {*p, options.keepdims});
  if (count != 2) {
    fail<ValueError>("norm", "this order needs ", p != nullptr ? "one axis or two" : "two axes",
                     ", not ", count);
  }
  const Axes pair = axes.is_all() ? Axes{0, 1} : axes;
  Tensor length = matrix_norm(moveaxis(std::move(x), pair, {-2, -1}), {.ord = *options.ord});
  return options.keepdims ? expand_dims(std::move(length), pair) : length;
}

Tensor cond(Tensor x, const NormOrder& ord) {
  x = as_matrices("cond", std::move(x));
  if (row_count(x) == 0 || column_count(x) == 0) {
    fail<ValueError>("cond", "matrices of shape ", x.shape(), " are empty");
  }
  const double* p = std::get_if<double>(&ord.value);
  if (p != nullptr && std::abs(*p) == 2) {
    const Tensor values = svdvals(std::move(x));
    const Tensor largest = values(ellipsis, 0);
    const Tensor smallest = values(ellipsis, -1);
    return where(largest == 0, infinite_order, *p > 0 ? largest / smallest : smallest / largest);
  }
  x = as_square_matrices("cond", std::move(x));
  const auto [inverse, status] = try_inv(x);
  const Tensor has_inverse = status == 0;
  const Tensor usable = where(expand_dims(has_inverse, {-2, -1}), inverse, 0);
  const Tensor size = norm_of_matrices("cond", x, ord);
  const Tensor product = size * norm_of_matrices("cond", usable, ord);
  // An inverse that overflows may hold NaN.
  return where((has_inverse & ~isnan(product)) | isnan(size), product, infinite_order);
}

Tensor matrix_rank(Tensor x, const RankOptions& options) {
  x = as_matrices("matrix_rank", detach(std::move(x)));
  const Tensor values = options.hermitian ? abs(eigvalsh(x)) : svdvals(x);
  return count_nonzero(is_significant("matrix_rank", x, values, options), -1);
}

}  // namespace trine::linalg
