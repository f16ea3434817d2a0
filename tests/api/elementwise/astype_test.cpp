// astype between all pairs of dtypes.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "support/accuracy.hpp"
#include "support/devices.hpp"
#include "support/parallel.hpp"
#include "support/samples.hpp"
#include "trine/trine.hpp"

namespace trine::test {

namespace {

TRINE_DEVICE_SUITE(Astype);

// The points halfway between neighbouring values of each narrower float, and the source's own
// values on either side of them. Rounding twice gets those wrong.
void add_near_ties(Exacts& values, DType source) {
  for (const DType target : {float8_e4m3, float8_e5m2, float16, bfloat16, float32}) {
    Exacts points = itemsize(target) == 1 ? all_values(target) : random_values(target, 600, 7);
    for (const Exact& edge : edge_values(target)) points.push_back(edge);
    for (const Exact& point : points) {
      const Real tie = point.real() + std::copysign(ulp_at(point.real(), target) / 2, point.real());
      const Real step = is_integer(source) ? 1 : ulp_at(tie, source);
      for (const Real near : {tie - step, tie, tie + step})
        values.push_back(convert(near, float64, source));
    }
  }
}

void add_integer_limits(Exacts& values, DType source) {
  for (const int bits : {7, 8, 15, 16, 31, 32, 63, 64}) {
    const Real limit = std::ldexp(1.0L, bits);
    const Real step = is_integer(source) ? 1 : std::max(ulp_at(limit / 2, source), 0.5L);
    for (const Real near : {limit - step, limit, limit + 2 * step}) {
      values.insert(values.end(),
                    {convert(near, float64, source), convert(-near, float64, source)});
    }
  }
}

Exacts telling_values(DType source) {
  if (itemsize(source) <= 2) return all_values(source);
  Exacts values = random_values(source, 2000, 5);
  for (const Exact& edge : edge_values(source)) values.push_back(edge);
  add_near_ties(values, source);
  add_integer_limits(values, source);
  return values;
}

testing::AssertionResult is_converted(const Tensor& result, const Exacts& values, DType source) {
  const DType target = result.dtype();
  const Exacts actual = values_of(result);
  const Leeway leeway{.may_flush = may_flush(result.device())};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const auto matches = [&](Exact value) {
      return ulp_error(actual.at(i), convert(value, source, target), target, leeway) == 0;
    };
    if (matches(values[i]) || (leeway.may_flush && matches(flushed(values[i], source)))) continue;
    return testing::AssertionFailure()
           << source << " " << show(values[i]) << " as " << target << " is " << show(actual[i])
           << ", not " << show(convert(values[i], source, target));
  }
  return testing::AssertionSuccess();
}

TEST_P(Astype, RoundsOnceWrapsAndSaturates) {
  const std::vector<DType> held = dtypes();
  check_in_parallel(held.size(), [&, target = device()](std::size_t index) {
    const DType source = held[index];
    const Exacts values = telling_values(source);
    const Tensor x = make_tensor(values, source, target);
    std::vector<Tensor> results;
    results.reserve(held.size());
    for (const DType dtype : held) results.push_back(astype(x, dtype));
    eval(results);
    for (std::size_t i = 0; i < held.size(); ++i) {
      ASSERT_EQ(results[i].dtype(), held[i]);
      EXPECT_TRUE(is_converted(results[i], values, source));
    }
  });
}

// A compiler that drops a conversion there and back loses the rounding.
TEST_P(Astype, ThereAndBackKeepsTheRounding) {
  for (const DType wide : {float32, float64}) {
    if (!supports(device(), wide)) continue;
    Exacts values = telling_values(wide);
    for (Exact& value : values) value = may_flush(device()) ? flushed(value, float32) : value;
    const Tensor x = make_tensor(values, wide, device());
    const std::array steps{int32, uint8, float8_e4m3, float8_e5m2, float16, bfloat16, float32};
    std::vector<Tensor> results;
    results.reserve(steps.size());
    for (const DType step : steps) results.push_back(astype(astype(x, step), wide));
    eval(results);
    for (std::size_t i = 0; i < steps.size(); ++i) {
      Exacts expected = values;
      for (Exact& value : expected) value = convert(value, wide, steps.at(i));
      EXPECT_TRUE(has_values(results[i], expected)) << "through " << steps.at(i);
    }
  }
}

}  // namespace

}  // namespace trine::test
