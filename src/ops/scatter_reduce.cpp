// Combining values into the entries that their indices name.
#include <algorithm>
#include <array>
#include <complex>
#include <limits>
#include <utility>

#include "backend/capture_rules.hpp"
#include "core/text.hpp"
#include "ops/accumulation.hpp"
#include "ops/assignment.hpp"
#include "ops/lookup.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/gather.hpp"
#include "trine/operators.hpp"
#include "trine/reductions.hpp"
#include "trine/runtime.hpp"
#include "trine/selection.hpp"

namespace trine {

using namespace detail;

namespace {

constexpr std::string_view scattering = "scatter_reduce";

Reduction reduction_of(ScatterReduction reduction) {
  switch (reduction) {
    case ScatterReduction::max: return Reduction::max;
    case ScatterReduction::min: return Reduction::min;
    case ScatterReduction::prod: return Reduction::prod;
    default: return Reduction::sum;
  }
}

Scalar identity_of(Reduction reduction, DType dtype) {
  if (reduction == Reduction::sum) return 0;
  if (reduction == Reduction::prod) return 1;
  const bool is_lowest = reduction == Reduction::max;
  if (is_integer(dtype)) return is_lowest ? Scalar(iinfo(dtype).min) : Scalar(iinfo(dtype).max);
  const double end = (is_lowest ? -1 : 1) * std::numeric_limits<double>::infinity();
  return is_complex(dtype) ? Scalar(std::complex(end, end)) : Scalar(end);
}

Lookup leading_part(const Tensor& x, Axis axis, Tensor indices) {
  require_indices(scattering, x, indices);
  const Shape shape = x.ndim() == 0 ? Shape(1) : x.shape();
  const std::size_t along = checked_axis(scattering, axis.value, shape.size());
  bool fits = indices.ndim() == x.ndim();
  Lookup lookup;
  for (std::size_t k = 0; fits && k < indices.shape().size(); ++k) {
    lookup.add_axis(indices.shape()[k],
                    k == along ? Lookup::no_axis : static_cast<std::int64_t>(k));
    fits = k == along || indices.shape()[k] <= shape[k];
  }
  if (!fits) {
    fail<ValueError>(scattering, "indices of shape ", indices.shape(), " need the axes of shape ",
                     x.shape(), ", and only axis ", along, " may be longer");
  }
  if (x.ndim() == 0) lookup.view.emplace_back(newaxis);
  if (indices.size() > 0) {
    lookup.subscripts.push_back(make_subscript(scattering, std::move(indices), shape, along));
  }
  return lookup;
}

// Values beyond the indices' shape are not used.
void crop(Operand& values, const Shape& shape) {
  Tensor* tensor = TensorAccess::tensor(values);
  if (tensor == nullptr || tensor->shape().size() != shape.size()) return;
  std::vector<Index> part;
  for (const std::int64_t extent : shape) part.emplace_back(slice(0, extent));
  *tensor = index(std::move(*tensor), part);
}

// How often the lookup names each entry of a shape.
Tensor occurrences(std::string_view function, const Frame& frame, Lookup lookup) {
  const DType dtype = position_dtype(function, frame.device, {0, element_count(lookup.shape)});
  Tensor counts = fill(function, frame, dtype, 0);
  write_at(function, counts, std::move(lookup), fill(function, {frame.device, {}}, dtype, 1),
           Reduction::sum);
  return counts;
}

Tensor divide_totals(Tensor totals, Tensor counts, bool include_self) {
  counts = include_self ? std::move(counts) + 1 : maximum(std::move(counts), 1);
  const DType dtype = totals.dtype();
  if (is_integer(dtype)) return floor_divide(std::move(totals), convert(std::move(counts), dtype));
  const auto divided = [&](Tensor part) { return std::move(part) / counts; };
  counts = convert(std::move(counts), real_dtype(dtype));
  // Complex division would turn an infinite entry that got no value into NaN.
  if (is_complex(dtype)) return make_complex(divided(real(totals)), divided(imag(totals)));
  return divided(std::move(totals));
}

// One more than the largest of the numbers.
std::int64_t bins_needed(const Tensor& x) {
  if (x.size() == 0) return 0;
  forbid_captured_dynamic_shape("bincount");
  eval(x);
  const std::array ends{min(x), max(x)};
  eval(ends);
  if (is_signed_integer(x.dtype()) && ends[0].item<std::int64_t>() < 0) {
    fail<ValueError>("bincount", "numbers must not be negative, and one is ",
                     ends[0].item<std::int64_t>());
  }
  const auto largest = ends[1].item<std::uint64_t>();
  if (largest >= INT64_MAX) fail<ValueError>("bincount", "cannot count up to ", largest);
  return static_cast<std::int64_t>(largest) + 1;
}

void check_bincount(const Tensor& x, const BincountOptions& options) {
  if (kind_of(x.dtype()) > Kind::integer) {
    fail<TypeError>("bincount", "counts integers, not ", x.dtype());
  }
  if (x.ndim() != 1) fail<ValueError>("bincount", "needs one axis, not shape ", x.shape());
  if (options.minlength < 0) {
    fail<ValueError>("bincount", "minlength must not be negative, and is ", options.minlength);
  }
  if (!options.weights) return;
  require_same_device("bincount", x.device(), options.weights->device());
  if (options.weights->shape() != x.shape()) {
    fail<ValueError>("bincount", "weights of shape ", options.weights->shape(),
                     " do not match shape ", x.shape());
  }
  if (is_complex(options.weights->dtype())) {
    fail<TypeError>("bincount", "weights must be real, not ", options.weights->dtype());
  }
}

}  // namespace

Tensor scatter_reduce(Tensor x, Axis axis, Tensor indices, Operand values,
                      ScatterReduction reduction, bool include_self) {
  const DType dtype = x.dtype();
  const bool is_mean = reduction == ScatterReduction::mean;
  if (is_mean && dtype == bool_) fail<TypeError>(scattering, "a mean cannot be held in bool");
  Lookup lookup = leading_part(x, axis, std::move(indices));
  crop(values, lookup.shape);
  Tensor terms = widen(fitted_value(scattering, std::move(values), x, lookup.shape), dtype);
  if (lookup.subscripts.empty()) return x;

  x = widen(std::move(x), dtype);
  const Reduction combining = reduction_of(reduction);
  if (!include_self) {
    write_at(scattering, x, lookup,
             fill(scattering, {x.device(), {}}, x.dtype(), identity_of(combining, x.dtype())));
  }
  write_at(scattering, x, lookup, std::move(terms), combining);
  if (is_mean) {
    Tensor counts = occurrences(scattering, {x.device(), x.shape()}, std::move(lookup));
    x = divide_totals(std::move(x), std::move(counts), include_self);
  }
  return convert(std::move(x), dtype);
}

Tensor bincount(Tensor x, const BincountOptions& options) {
  constexpr std::string_view function = "bincount";
  check_bincount(x, options);
  const Frame bins{x.device(), std::max(bins_needed(x), options.minlength)};
  checked_size(function, bins.shape);
  Lookup lookup;
  lookup.add_axis(x.size());
  // The CPU has nothing to gain from narrowing them first.
  const DType positions = x.dtype() == int64 && x.device().is_cpu()
                              ? int64
                              : position_dtype(function, x.device(), {0, bins.shape[0]});
  lookup.subscripts.push_back(
      {.indices = convert(std::move(x), positions), .known = Known::not_negative});
  if (!options.weights) {
    return convert(occurrences(function, bins, std::move(lookup)),
                   native_dtype(bins.device, int64));
  }
  Tensor totals = fill(function, bins, native_dtype(bins.device, float64), 0);
  write_at(function, totals, std::move(lookup), convert(*options.weights, totals.dtype()),
           Reduction::sum);
  return totals;
}

}  // namespace trine
