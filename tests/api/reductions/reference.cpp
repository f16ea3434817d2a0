#include "reference.hpp"

#include <algorithm>
#include <cmath>

#include "support/references.hpp"

namespace trine::test {

namespace {

// A pairwise sum of a million terms has 20 levels. Runs of a few terms under them add a little.
constexpr Real sum_slack = 12;

Truth true_sum(const Exacts& group, DType dtype) {
  if (is_integer(dtype)) {
    WideInteger total = 0;
    for (const Exact value : group) total += static_cast<WideInteger>(value.real());
    return {wrap_to(total, dtype)};
  }
  Truth truth;
  for (const Exact value : group) {
    truth.value += value;
    truth.slack += sum_slack * (std::abs(value.real()) + std::abs(value.imag()));
  }
  return truth;
}

Truth true_product(const Exacts& group, DType dtype) {
  if (is_integer(dtype)) {
    WideInteger total = 1;
    for (const Exact value : group)
      total = reference::multiply(total, static_cast<WideInteger>(value.real()));
    return {wrap_to(total, dtype)};
  }
  Exact total = 1;
  for (const Exact value : group)
    total = is_complex(dtype) ? reference::multiply(total, value) : total.real() * value.real();
  return {total, 2 * std::abs(total) * static_cast<Real>(group.size())};
}

Truth true_mean(const Exacts& group, DType dtype) {
  const Truth total = true_sum(group, dtype);
  const auto count = static_cast<Real>(group.size());
  return {{total.value.real() / count, total.value.imag() / count}, total.slack / count};
}

Truth true_variance(const Exacts& group, DType dtype) {
  const Truth centre = true_mean(group, dtype);
  Truth truth;
  for (const Exact value : group) {
    const Exact deviation = value - centre.value;
    truth.value += deviation.real() * deviation.real() + deviation.imag() * deviation.imag();
  }
  truth.value = truth.value.real() / static_cast<Real>(group.size());
  truth.slack = sum_slack * truth.value.real() + centre.slack * std::sqrt(truth.value.real());
  return truth;
}

Truth true_deviation(const Exacts& group, DType dtype) {
  const Real root = std::sqrt(true_variance(group, dtype).value.real());
  return {root, sum_slack * root + true_mean(group, dtype).slack};
}

template <bool Largest>
Truth true_position(const Exacts& group, DType /*dtype*/) {
  std::size_t best = 0;
  for (std::size_t i = 1; i < group.size() && !reference::has_nan(group[best]); ++i) {
    const bool better =
        Largest ? reference::less(group[best], group[i]) : reference::less(group[i], group[best]);
    if (better || reference::has_nan(group[i])) best = i;
  }
  return {static_cast<Real>(best)};
}

template <bool Largest>
Truth true_extreme(const Exacts& group, DType dtype) {
  return {group[static_cast<std::size_t>(true_position<Largest>(group, dtype).value.real())]};
}

Truth true_logsumexp(const Exacts& group, DType dtype) {
  const Real largest = true_extreme<true>(group, dtype).value.real();
  if (!std::isfinite(largest)) return {largest};
  Real total = 0;
  for (const Exact value : group) total += std::exp(value.real() - largest);
  const Real result = largest + std::log(total);
  return {result, sum_slack * (1 + std::abs(largest) + std::abs(result))};
}

Truth true_count(const Exacts& group, DType /*dtype*/) {
  return {static_cast<Real>(std::ssize(group) - std::ranges::count(group, Exact()))};
}
Truth true_any(const Exacts& group, DType dtype) {
  return {true_count(group, dtype).value.real() > 0 ? 1.0L : 0.0L};
}
Truth true_all(const Exacts& group, DType /*dtype*/) {
  return {std::ranges::count(group, Exact()) == 0 ? 1.0L : 0.0L};
}

#define TRINE_CASE(function)                                    \
  #function, [](const Tensor& x, const Axes& axes, bool keep) { \
    return trine::function(x, axes, {.keepdims = keep});        \
  }

const std::array all_cases{
    ReductionCase{TRINE_CASE(sum), Yields::total, true_sum},
    ReductionCase{TRINE_CASE(prod), Yields::total, true_product},
    ReductionCase{TRINE_CASE(mean), Yields::mean, true_mean},
    ReductionCase{TRINE_CASE(var), Yields::spread, true_variance},
    ReductionCase{TRINE_CASE(std), Yields::spread, true_deviation},
    ReductionCase{TRINE_CASE(logsumexp), Yields::mean, true_logsumexp, false},
    ReductionCase{TRINE_CASE(max), Yields::same, true_extreme<true>},
    ReductionCase{TRINE_CASE(min), Yields::same, true_extreme<false>},
    ReductionCase{TRINE_CASE(argmax), Yields::index, true_position<true>},
    ReductionCase{TRINE_CASE(argmin), Yields::index, true_position<false>},
    ReductionCase{TRINE_CASE(any), Yields::truth, true_any},
    ReductionCase{TRINE_CASE(all), Yields::truth, true_all},
    ReductionCase{TRINE_CASE(count_nonzero), Yields::index, true_count},
};

DType result_dtype(Yields yields, DType input, Device device) {
  const bool is_exact = input == bool_ || is_integer(input);
  const bool has_int64 = supports(device, int64);
  const DType index = has_int64 ? int64 : int32;
  const DType mean = !is_exact ? input : (supports(device, float64) ? float64 : float32);
  switch (yields) {
    case Yields::total:
      if (is_unsigned_integer(input)) return has_int64 ? uint64 : uint32;
      return is_exact ? index : input;
    case Yields::mean: return mean;
    case Yields::spread: return part_dtype(mean);
    case Yields::same: return input;
    case Yields::index: return index;
    default: return bool_;
  }
}

bool is_close(Exact actual, const Truth& truth, DType dtype) {
  if (dtype == bool_ || is_integer(dtype)) return actual == truth.value;
  const Exact nearest = round_to(truth.value, dtype);
  if (reference::has_nan(nearest)) return reference::has_nan(actual);
  if (actual == nearest) return true;
  const Real epsilon = part_dtype(dtype) == float64 ? 0x1p-53L : 0x1p-24L;
  const Real size = std::abs(truth.value);
  return truth.slack > 0 && std::isfinite(size) &&
         std::abs(actual - truth.value) <= truth.slack * epsilon + ulp_at(size, dtype) / 2;
}

struct Groups {
  Shape shape;
  std::vector<Exacts> values;
};

Groups group(const Sample& sample, const Shape& axes, bool keepdims) {
  const Shape& shape = sample.tensor.shape();
  std::vector<bool> is_reduced(shape.size());
  for (const std::int64_t axis : axes)
    is_reduced[axis < 0 ? axis + std::ssize(shape) : axis] = true;
  Groups groups{{}, {Exacts()}};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (keepdims || !is_reduced[axis]) groups.shape.push_back(is_reduced[axis] ? 1 : shape[axis]);
    if (!is_reduced[axis]) groups.values.resize(groups.values.size() * shape[axis]);
  }
  for (std::int64_t flat = 0; flat < std::ssize(sample.values); ++flat) {
    std::int64_t rest = flat;
    std::int64_t result = 0;
    std::int64_t stride = 1;
    for (std::size_t axis = shape.size(); axis-- > 0; rest /= shape[axis]) {
      if (is_reduced[axis]) continue;
      result += rest % shape[axis] * stride;
      stride *= shape[axis];
    }
    groups.values[result].push_back(sample.values[flat]);
  }
  return groups;
}

void check_result(const ReductionCase& reduction, const Tensor& x, const Groups& groups,
                  const Tensor& result) {
  SCOPED_TRACE(reduction.name);
  ASSERT_EQ(result.dtype(), result_dtype(reduction.yields, x.dtype(), x.device()));
  ASSERT_EQ(result.shape(), groups.shape);
  const Exacts actual = values_of(result);
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const Truth truth = reduction.truth(groups.values[i], result.dtype());
    ASSERT_TRUE(is_close(actual[i], truth, result.dtype()))
        << "result " << i << " is " << show(actual[i]) << ", not " << show(truth.value);
  }
}

}  // namespace

std::span<const ReductionCase> reduction_cases() { return all_cases; }

std::vector<ReductionCase> reduction_cases(std::initializer_list<std::string_view> names) {
  std::vector<ReductionCase> chosen;
  for (const std::string_view name : names) {
    chosen.push_back(
        all_cases.at(std::ranges::find(all_cases, name, &ReductionCase::name) - all_cases.begin()));
  }
  return chosen;
}

void check_reductions(std::span<const ReductionCase> cases, const Sample& sample, const Shape& axes,
                      bool keepdims) {
  const Tensor& x = sample.tensor;
  SCOPED_TRACE(testing::Message() << x.dtype() << " of shape " << x.shape() << " with strides "
                                  << x.strides() << " over " << axes);
  std::vector<const ReductionCase*> taken;
  std::vector<Tensor> results;
  for (const ReductionCase& reduction : cases) {
    if (is_complex(x.dtype()) && !reduction.takes_complex) {
      EXPECT_THROW(reduction.call(x, axes, keepdims), TypeError);
      continue;
    }
    taken.push_back(&reduction);
    results.push_back(reduction.call(x, axes, keepdims));
  }
  eval(results);
  const Groups groups = group(sample, axes, keepdims);
  for (std::size_t i = 0; i < results.size(); ++i) check_result(*taken[i], x, groups, results[i]);
}

}  // namespace trine::test
