// Covariances and correlations, as products of deviations from the means.
#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "graph/tracer.hpp"
#include "stats/arguments.hpp"
#include "trine/diagonals.hpp"
#include "trine/elementwise.hpp"
#include "trine/joining.hpp"
#include "trine/operators.hpp"
#include "trine/products.hpp"
#include "trine/selection.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

// The variables as the rows of a matrix. A vector is one variable.
Tensor as_variables(std::string_view function, Tensor x, bool is_by_rows, DType dtype) {
  if (x.ndim() > 2) fail<ValueError>(function, "takes up to two axes, not shape ", x.shape());
  x = convert(convert(std::move(x), dtype), wide_dtype(dtype));
  if (x.ndim() < 2) return reshape(x, {1, x.size()});
  return is_by_rows ? x : matrix_transpose(std::move(x));
}

Tensor checked_weights(const Tensor& weights, std::string_view name, const Tensor& variables) {
  require_real("cov", weights);
  require_same_device("cov", variables.device(), weights.device());
  if (weights.shape() != Shape(variables.shape(1))) {
    fail<ValueError>("cov", name, " of shape ", weights.shape(), " do not match ",
                     variables.shape(1), " observations");
  }
  require_all("cov", !(weights < 0), "weights on a GPU", "weights must not be negative");
  return convert(weights, real_dtype(variables.dtype()));
}

// a @ conj(b).T, which is known to be Hermitian. Large ones are computed on one side of the
// diagonal.
Tensor hermitian_product(const Tensor& a, const Tensor& b) {
  const std::int64_t count = a.shape(0);
  const std::int64_t least = a.device().is_cpu() ? 96 : 2048;
  if (count < least || a.shape(1) < 256) return matmul(a, matrix_transpose(b));
  const Slice top = slice(0, round_up<std::int64_t>(count / 2, 16));
  const Slice bottom = slice(round_up<std::int64_t>(count / 2, 16), count);
  Tensor below = matmul(a(bottom), matrix_transpose(b(top)));
  Tensor upper = hstack({hermitian_product(a(top), b(top)), conj(matrix_transpose(below))});
  return vstack({std::move(upper), hstack({below, hermitian_product(a(bottom), b(bottom))})});
}

// `compute` of a matrix, laid out in memory as that matrix is.
template <class Compute>
Tensor in_own_order(const Tensor& x, const Compute& compute) {
  const bool is_by_columns = !x.is_contiguous() && matrix_transpose(x).is_contiguous();
  return is_by_columns ? matrix_transpose(compute(matrix_transpose(x), 0)) : compute(x, 1);
}

// As a matrix in the wide dtype, and the dtype that it is to have.
std::pair<Tensor, DType> covariances(std::string_view function, Tensor x,
                                     const CovarianceOptions& options) {
  DType natural = promote_types(x.dtype(), float64);
  if (options.y) {
    require_same_device(function, x.device(), options.y->device());
    natural = promote_types(natural, options.y->dtype());
  }
  const DType dtype = choose_dtype(function, x.device(), options.dtype, natural);
  if (kind_of(dtype) < kind_of(natural)) fail<TypeError>(function, "cannot be computed in ", dtype);
  x = as_variables(function, std::move(x), options.rowvar, dtype);
  if (options.y) {
    const bool is_by_rows = options.rowvar || (options.y->ndim() == 2 && options.y->shape(0) == 1);
    Tensor more = as_variables(function, *options.y, is_by_rows, dtype);
    if (more.shape(1) != x.shape(1)) {
      fail<ValueError>(function, "y has ", more.shape(1), " observations, and the others have ",
                       x.shape(1));
    }
    x = vstack({std::move(x), std::move(more)});
  }

  const auto ddof = static_cast<double>(options.ddof.value_or(options.bias ? 0 : 1));
  if (!options.fweights && !options.aweights) {
    const double divisor = std::max(static_cast<double>(x.shape(1)) - ddof, 0.0);
    const Tensor deviations = in_own_order(
        x, [](const Tensor& data, int axis) { return data - mean(data, axis, keepdims); });
    x = {};
    const Tensor mirrored = is_complex(dtype) ? conj(deviations) : deviations;
    // The CPU's matmul sees for itself that a real matrix meets its own transpose.
    const bool is_seen = deviations.device().is_cpu() && !is_complex(dtype);
    Tensor sums = is_seen ? matmul(deviations, matrix_transpose(deviations))
                          : hermitian_product(deviations, mirrored);
    return {std::move(sums) * (1 / divisor), dtype};
  }

  Tensor weights = fill(function, {x.device(), x.shape(1)}, real_dtype(x.dtype()), 1);
  Tensor importance = weights;
  if (const std::optional<Tensor>& counts = options.fweights) {
    weights = checked_weights(*counts, "fweights", x);
    require_all<TypeError>(function, *counts == round(*counts), "weights on a GPU",
                           "fweights must be whole numbers");
  }
  if (options.aweights) importance = checked_weights(*options.aweights, "aweights", x);
  weights = std::move(weights) * importance;
  const Tensor total = sum(weights);
  const Tensor divisor = maximum(total - ddof * sum(weights * importance) / total, 0);
  const Tensor deviations = x - sum(x * weights, 1, keepdims) / total;
  return {hermitian_product(deviations, conj(deviations * weights)) * (1 / divisor), dtype};
}

}  // namespace

Tensor cov(Tensor m, const CovarianceOptions& options) {
  auto [matrix, dtype] = covariances("cov", std::move(m), options);
  return squeeze(convert(std::move(matrix), dtype));
}

Tensor corrcoef(Tensor x, const CorrelationOptions& options) {
  auto [matrix, dtype] = covariances(
      "corrcoef", std::move(x), {.y = options.y, .rowvar = options.rowvar, .dtype = options.dtype});
  const Tensor spreads = sqrt(real(diagonal(matrix)));
  // Only rounding can reach past the bounds, so they have no say in the derivative.
  const auto bounded = [&](Tensor part) {
    part = std::move(part) / expand_dims(spreads, 1) / spreads;
    if (!is_traced(part)) return clip(std::move(part), -1, 1);
    return clip(untraced(part), -1, 1) + (part - untraced(part));
  };
  matrix = is_complex(dtype) ? make_complex(bounded(real(matrix)), bounded(imag(matrix)))
                             : bounded(std::move(matrix));
  return squeeze(convert(std::move(matrix), dtype));
}

}  // namespace trine
