// Quantiles: their ranks, the elements there, and NumPy's arithmetic between two of those.
#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "backend/statistics.hpp"
#include "core/text.hpp"
#include "ops/accumulation.hpp"
#include "ops/axis.hpp"
#include "ops/derivative.hpp"
#include "stats/arguments.hpp"
#include "trine/elementwise.hpp"
#include "trine/gather.hpp"
#include "trine/operators.hpp"
#include "trine/selection.hpp"
#include "trine/sorting.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

namespace {

Tensor call_select_ranks(Tensor rows, Tensor ranks, std::int64_t width) {
  const Shape shape{rows.shape(0), ranks.shape(1), width};
  const std::array operands{contiguous(std::move(rows)), contiguous(std::move(ranks))};
  return call_routine(operands, [&](Backend& backend, std::span<const BufferView> views) {
    SelectRanks job{views[0], views[1], backend.allocate(views[0].dtype, shape)};
    job.ranks.strides = {job.ranks.shape[0] == 1 ? 0 : shape[1], 1};
    job.ranks.shape[0] = shape[0];
    backend.routines().select_ranks(job);
    return job.out;
  });
}

// Where each selected value is in its row, as (rows, ranks, width, length). It is only ever
// pending.
Tensor is_selected(const Pass& pass) {
  return expand_dims(pass.input(0), {1, 2}) == expand_dims(pass.output(), -1);
}

// A change in the selected values, divided evenly among the elements that tie for each.
Tensor shared_among_ties(const Pass& pass, Tensor change) {
  const DType dtype = change.dtype();
  return std::move(change) / maximum(convert(count_nonzero(is_selected(pass), -1), dtype), 1);
}

// What SelectRanks gives, for ranks with a row for each row, or with one for all.
Tensor values_at_ranks(std::string_view function, Tensor rows, Tensor ranks, std::int64_t width) {
  const std::int64_t length = rows.shape(1);
  const std::int64_t count = ranks.shape(1);
  if (is_complex(rows.dtype()) || count > SelectRanks::most_ranks(rows.device().is_cpu(), length)) {
    const Tensor steps = iota(function, {rows.device(), width}, 1);
    Tensor places = minimum(expand_dims(std::move(ranks), -1) + steps, length - 1);
    Tensor values =
        take_along_axis(sort(std::move(rows)), reshape(std::move(places), {-1, count * width}));
    return reshape(std::move(values), {-1, count, width});
  }
  if (!is_traced(rows)) return call_select_ranks(std::move(rows), std::move(ranks), width);
  return differentiate_one(
      {.name = function,
       .compute =
           [width](Tensors& in) {
             return tensors(call_select_ranks(std::move(in[0]), std::move(in[1]), width));
           },
       .keeps = {.inputs = 1, .outputs = true},
       .backward =
           [](BackwardPass& pass) {
             Tensor change = expand_dims(shared_among_ties(pass, pass.take_cotangent()), -1);
             pass.give(0, sum(where(is_selected(pass), std::move(change), 0), {1, 2}));
           },
       .forward =
           [](ForwardPass& pass) {
             Tensor change = where(is_selected(pass), expand_dims(pass.tangent(0), {1, 2}), 0);
             return tensors(shared_among_ties(pass, sum(std::move(change), -1)));
           }},
      tensors(std::move(rows), std::move(ranks)));
}

bool interpolates(QuantileMethod method) {
  return method == QuantileMethod::linear || method == QuantileMethod::midpoint;
}

// For each quantile, a rank and how far to go from there to the next.
template <class T>
struct QuantilePlace {
  T rank;
  T fraction;
};

// T is a double or a tensor.
template <class T>
QuantilePlace<T> quantile_place(QuantileMethod method, const T& position) {
  using std::ceil, std::floor;
  const T below = floor(position);
  switch (method) {
    case QuantileMethod::higher: return {ceil(position), {}};
    case QuantileMethod::nearest:
      if constexpr (std::is_same_v<T, double>) {
        return {std::nearbyint(position), {}};
      } else {
        return {round(position), {}};
      }
    case QuantileMethod::midpoint: return {below, 0.5 * (ceil(position) - below)};
    default: return {below, position - below};
  }
}

enum class Nans : std::uint8_t { spread, omit };

// The elements of each row on either side of some quantiles.
struct Neighbours {
  // The results, (rows, quantiles), in their dtype and with NaN for rows that have any.
  Tensor finish(Tensor results, DType dtype) const {
    if (has_nan) results = where(*has_nan, std::numeric_limits<double>::quiet_NaN(), results);
    return convert(std::move(results), dtype);
  }

  Tensor lower;
  Tensor upper;     // If the method interpolates.
  Tensor fraction;  // Likewise; it broadcasts.
  Tensor last_rank;
  std::optional<Tensor> has_nan;
};

// A row of numbers. A lone one is a constant, which needs no transfer.
Tensor row_of(std::string_view function, const std::vector<double>& numbers, DType dtype,
              Device device) {
  if (numbers.size() == 1) return fill(function, {device, {1, 1}}, dtype, numbers[0]);
  return array(numbers, {1, -1}, {dtype, device});
}

Neighbours find_neighbours(std::string_view function, Tensor rows, const std::vector<double>& q,
                           QuantileMethod method, Nans nans) {
  const Device device = rows.device();
  const std::int64_t length = rows.shape(1);
  const DType real = native_dtype(device, float64);
  const DType counted = position_dtype(function, device, {0, length});
  const bool may_have_nan = kind_of(rows.dtype()) >= Kind::floating;
  const bool omits = may_have_nan && nans == Nans::omit;
  Neighbours found;
  Tensor ranks;
  if (omits) {
    const Tensor last = maximum(count_nonzero(!isnan(rows), 1, keepdims) - 1, 0);
    found.last_rank = convert(last, real);
    auto place = quantile_place(method, found.last_rank * row_of(function, q, real, device));
    ranks = minimum(convert(std::move(place.rank), counted), convert(last, counted));
    found.fraction = std::move(place.fraction);
  } else {
    std::vector<double> whole;
    std::vector<double> fractions;
    for (const double share : q) {
      const auto place = quantile_place(method, share * static_cast<double>(length - 1));
      whole.push_back(place.rank);
      fractions.push_back(place.fraction);
    }
    ranks = row_of(function, whole, counted, device);
    if (interpolates(method)) found.fraction = row_of(function, fractions, real, device);
    found.last_rank = fill(function, {device, {}}, real, length - 1);
  }
  const Tensor values = values_at_ranks(function, rows, ranks, interpolates(method) ? 2 : 1);
  if (may_have_nan && !omits) found.has_nan = any(isnan(std::move(rows)), 1, keepdims);
  found.lower = values(ellipsis, 0);
  if (interpolates(method)) {
    found.upper = values(ellipsis, 1);
    if (omits) found.upper = where(isnan(found.upper), found.lower, found.upper);
  }
  return found;
}

Tensor wide_rows(const Samples& samples, Tensor x) {
  const DType dtype = x.dtype();
  return samples.as_rows(widen(std::move(x), dtype));
}

Tensor no_quantiles(std::string_view function, const Tensor& x, const Shape& shape, DType dtype) {
  if (element_count(shape) == 0) return traced_constant(empty_tensor(shape, dtype, x.device()), x);
  return traced_constant(fill(function, {x.device(), shape}, mean_dtype(function, x, {}),
                              std::numeric_limits<double>::quiet_NaN()),
                         x);
}

// From 0 to 1.
std::vector<double> read_shares(std::string_view function, const Tensor& x, const Operand& q,
                                double whole) {
  const Tensor* const list = TensorAccess::tensor(q);
  const DType dtype = list != nullptr ? list->dtype() : TensorAccess::scalar(q).dtype();
  if (is_complex(dtype)) fail<TypeError>(function, "q must be real, not ", dtype);
  if (list != nullptr && !list->device().is_cpu()) {
    require_same_device(function, x.device(), list->device());
  }
  std::vector<double> shares = list != nullptr ? read_parameters(function, "q", *list)
                                               : std::vector{TensorAccess::scalar(q).real()};
  for (double& share : shares) {
    if (!(share >= 0 && share <= whole)) {
      fail<ValueError>(function, "q must be from 0 to ", whole, ", not ", share);
    }
    share /= whole;
  }
  return shares;
}

Tensor quantiles_of(std::string_view function, Tensor x, const Quantiles& wanted, double whole,
                    const Axes& axes, const QuantileOptions& options, Nans nans) {
  require_real(function, x);
  const Samples samples(function, x, axes, options.keepdims);
  const std::vector<double> shares = read_shares(function, x, wanted.values(), whole);
  const Tensor* const q = TensorAccess::tensor(wanted.values());
  const Shape shape = joined(q != nullptr ? q->shape() : Shape(), samples.shape());
  // As in NumPy, an integer q picks the least or the greatest element as it is.
  const DType q_dtype = q != nullptr ? q->dtype() : TensorAccess::scalar(wanted.values()).dtype();
  const bool picks =
      options.method == QuantileMethod::linear && whole == 1 && !is_floating(q_dtype);
  const QuantileMethod method = picks ? QuantileMethod::lower : options.method;
  DType dtype = x.dtype();
  if (interpolates(method)) {
    dtype = q != nullptr && is_floating(q->dtype())
                ? native_dtype(x.device(), promote_types(dtype, q->dtype()))
                : mean_dtype(function, x);
  }
  if (samples.length() == 0 && nans == Nans::spread) {
    fail<ValueError>(function, "shape ", x.shape(), " is empty along the reduced axes");
  }
  if (checked_size(function, shape) == 0 || x.size() == 0) {
    return no_quantiles(function, x, shape, dtype);
  }

  Neighbours found =
      find_neighbours(function, wide_rows(samples, std::move(x)), shares, method, nans);
  Tensor results = found.lower;
  if (interpolates(method)) {
    const DType wide = wide_dtype(dtype);
    Tensor t = convert(found.fraction, wide);
    if (q != nullptr && is_traced(*q) && method == QuantileMethod::linear) {
      const Tensor given = reshape(convert(*q, wide).to(t.device()), {1, -1});
      t = std::move(t) + (given - untraced(given)) * convert(found.last_rank / whole, wide);
    }
    const Tensor a = convert(found.lower, wide);
    const Tensor b = convert(found.upper, wide);
    results = where(t >= 0.5, b - (b - a) * (1 - t), a + (b - a) * t);
  }
  return reshape(contiguous(matrix_transpose(found.finish(std::move(results), dtype))), shape);
}

Tensor median_of(std::string_view function, Tensor x, const Axes& axes, bool keeps_axes,
                 Nans nans) {
  const Samples samples(function, x, axes, keeps_axes);
  const DType dtype = mean_dtype(function, x);
  if (x.size() == 0) return no_quantiles(function, x, samples.shape(), dtype);
  const bool is_odd = nans == Nans::spread && samples.length() % 2 == 1;
  const Neighbours found =
      find_neighbours(function, wide_rows(samples, std::move(x)), {0.5},
                      is_odd ? QuantileMethod::lower : QuantileMethod::linear, nans);
  Tensor middle = convert(found.lower, wide_dtype(dtype));
  if (!is_odd) {
    Tensor between = (middle + convert(found.upper, middle.dtype())) / 2;
    middle = where(found.fraction == 0, std::move(middle), std::move(between));
  }
  return reshape(found.finish(std::move(middle), dtype), samples.shape());
}

}  // namespace

Quantiles::Quantiles(std::initializer_list<double> q) : Quantiles(std::vector<double>(q)) {}
Quantiles::Quantiles(const std::vector<double>& q) : values_(array(q, {.device = Device()})) {}

Tensor quantile(Tensor x, const Quantiles& q, const Axes& axes, const QuantileOptions& options) {
  return quantiles_of("quantile", std::move(x), q, 1, axes, options, Nans::spread);
}

Tensor percentile(Tensor x, const Quantiles& q, const Axes& axes, const QuantileOptions& options) {
  return quantiles_of("percentile", std::move(x), q, 100, axes, options, Nans::spread);
}

Tensor median(Tensor x, const Axes& axes, const ReduceOptions& options) {
  return median_of("median", std::move(x), axes, options.keepdims, Nans::spread);
}

Tensor nanquantile(Tensor x, const Quantiles& q, const Axes& axes, const QuantileOptions& options) {
  return quantiles_of("nanquantile", std::move(x), q, 1, axes, options, Nans::omit);
}

Tensor nanpercentile(Tensor x, const Quantiles& q, const Axes& axes,
                     const QuantileOptions& options) {
  return quantiles_of("nanpercentile", std::move(x), q, 100, axes, options, Nans::omit);
}

Tensor nanmedian(Tensor x, const Axes& axes, const ReduceOptions& options) {
  return median_of("nanmedian", std::move(x), axes, options.keepdims, Nans::omit);
}

}  // namespace trine
