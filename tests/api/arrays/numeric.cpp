// Tolerances, NaN handling and calculus on samples. The expected values are NumPy's.
#include <complex>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Numeric);

constexpr double nan = not_a_number;

Tensor floats(const NestedList& values) { return array(values, {.dtype = float32}); }

TEST_P(Numeric, Closeness) {
  const Tensor a = floats({1, 1, inf, inf, nan, 0});
  const Tensor b = floats({1.000001, 1.1, inf, -inf, nan, inf});
  EXPECT_HOLDS(isclose(a, b), 6, {1, 0, 1, 0, 0, 0});
  EXPECT_HOLDS(isclose(a, b, {.rtol = 0, .atol = 0.2, .equal_nan = true}), 6, {1, 1, 1, 0, 1, 0});
  EXPECT_HOLDS(isclose(array({0, 255}, {.dtype = uint8}), 1, {.atol = 1}), 2, {1, 0});
  EXPECT_TRUE(allclose(zeros(0), 5));
  EXPECT_FALSE(array_equal(a, a));
  EXPECT_TRUE(array_equal(a, a, true));
  EXPECT_FALSE(array_equal(ones(1), ones(2)));
}

TEST_P(Numeric, NanIsReplacedOrLeftOut) {
  EXPECT_HOLDS(nan_to_num(array({nan, inf, -inf, 1}, {.dtype = float16})), 4,
               {0, 65504, -65504, 1});
  EXPECT_HOLDS(nan_to_num(floats({nan, inf}), {.nan = inf, .posinf = 7}), 2, {inf, 7});
  EXPECT_HOLDS(imag(nan_to_num(array({std::complex<float>(nan, 2)}))), 1, {2});
  const Tensor x = floats({{1, nan, -4}, {nan, nan, nan}, {-inf, nan, -inf}});
  EXPECT_HOLDS(nansum(x, 1), 3, {-3, 0, -inf});
  EXPECT_HOLDS(nanmean(x, 1, keepdims), {3, 1}, {-1.5, nan, -inf});
  EXPECT_HOLDS(nanmax(x, 1), 3, {1, nan, -inf});
  EXPECT_HOLDS(nanmin(x(slice(_, 2)).astype(float8_e4m3), 1), 2, {-4, nan});
  EXPECT_HOLDS(nanmean(counting(4, int8)), {}, {1.5});
}

TEST_P(Numeric, Diff) {
  const Tensor x = array({{1, 3, 6}, {0, 5, 4}}, {.dtype = uint8});
  EXPECT_HOLDS(diff(x), {2, 2}, {2, 3, 5, 255});
  EXPECT_HOLDS(diff(x, 2), {2, 1}, {1, 250});
  EXPECT_HOLDS(diff(x, INT64_MAX), {2, 0}, {});
  EXPECT_HOLDS(diff(x(_, slice(1, 2)), 1, 0, {.prepend = 0.5, .append = floats({{0}})}), {3, 1},
               {2.5, 2, -5});
  EXPECT_HOLDS(diff(x(1), 1, 0, {.append = 0}), 3, {5, -1, -4});
  EXPECT_HOLDS(diff(array({true, true, false})), 2, {0, 1});
  EXPECT_FAILS(ValueError, "negative", diff(x, -1));
}

TEST_P(Numeric, RoundsToDecimals) {
  EXPECT_HOLDS(round(floats({0.46, -1.54, inf}), 1), 3, {0.5, -1.5, inf});
  EXPECT_HOLDS(round(array({15, 25, -149}), -1), 3, {20, 20, -150});
  EXPECT_HOLDS(round(array({1.5}, {.dtype = float8_e4m3}), 3), 1, {1.5});
  EXPECT_EQ(round(array({15}, {.dtype = int8}), 2).dtype(), int8);
}

TEST_P(Numeric, ANumberHasAnAxisWhereNumPyGivesItOne) {
  const Tensor x = floats(3);
  for (const Tensor& same :
       {sum(x, 0), max(x, -1, keepdims), nanmean(x, 0), squeeze(x, 0), take(x, array(0), 0)}) {
    EXPECT_HOLDS(same, {}, {3});
  }
  EXPECT_FAILS(ValueError, "nanmax: axis 1", nanmax(x, 1));
  EXPECT_FAILS(ValueError, "mean: axis 0", mean(x, 0));
  EXPECT_FAILS(ValueError, "var: axis 0", var(x, 0));
}

TEST_P(Numeric, Interp) {
  const Tensor xp = array({1, 2, 2, 4});
  const Tensor fp = array({10, 20, 0, 4});
  EXPECT_HOLDS(interp(floats({0, 1.5, 2, 3, 4, 5, nan}), xp, fp), 7, {10, 15, 0, 2, 4, 4, nan});
  EXPECT_HOLDS(interp(floats({0, 4, 5}), xp, fp, {.left = -1, .right = inf}), 3, {-1, 4, inf});
  EXPECT_HOLDS(interp(floats({0, 0.5, 1}), floats({0, 1}), floats({1, inf})), 3, {1, inf, inf});
  EXPECT_HOLDS(interp(floats({0, 9}), floats({3}), floats({7})), 2, {7, 7});
  EXPECT_HOLDS(interp(floats({0, -90}), floats({270, 90}), floats({1, 3}), {.period = 360}), 2,
               {2, 1}, 1e-6);
  EXPECT_FAILS(ValueError, "vectors of one length", interp(xp, xp, fp(slice(1, _))));
}

TEST_P(Numeric, GradientIsExactForParabolas) {
  const Tensor at = floats({0, 1, 1.5, 3.5, 4});
  EXPECT_HOLDS(gradient(at * at, 0, {.spacing = {at}, .edge_order = 2}).at(0), 5, {0, 2, 3, 7, 8},
               1e-5);
  const std::vector<Tensor> both =
      gradient(array({{1, 2, 6}, {3, 4, 5}}), all_axes, {.spacing = {2}});
  ASSERT_EQ(both.size(), 2U);
  EXPECT_HOLDS(both[0], {2, 3}, {1, 1, -0.5, 1, 1, -0.5});
  EXPECT_HOLDS(both[1], {2, 3}, {0.5, 1.25, 2, 0.5, 0.5, 0.5});
  EXPECT_FAILS(ValueError, "at least 3 samples", gradient(ones(2), 0, {.edge_order = 2}));
  EXPECT_FAILS(ValueError, "do not match", gradient(ones(2), 0, {.spacing = {at}}));
}

TEST_P(Numeric, Trapezoid) {
  const Tensor y = array({{100, 120, 100}, {0, 2, 4}}, {.dtype = int8});
  EXPECT_HOLDS(trapezoid(y), 2, {220, 4});
  EXPECT_HOLDS(trapezoid(y, {.dx = 0.5, .axis = 0}), 3, {25, 30.5, 26});
  EXPECT_HOLDS(trapezoid(y, {.x = array({4, 3, 1})}), 2, {-330, -7});
  EXPECT_HOLDS(trapezoid(zeros(0)), {}, {0});
  EXPECT_FAILS(ValueError, "differ in length", trapezoid(y, {.x = array({0, 1})}));
}

TEST_P(Numeric, Convolve) {
  const Tensor a = array({1, 2, 3, 4}, {.dtype = int16});
  const Tensor v = array({1, -10}, {.dtype = int16});
  EXPECT_HOLDS(convolve(a, v), 5, {1, -8, -17, -26, -40});
  EXPECT_HOLDS(convolve(v, a, ConvolveMode::same), 4, {1, -8, -17, -26});
  EXPECT_HOLDS(convolve(a, v, ConvolveMode::valid), 3, {-8, -17, -26});
  EXPECT_HOLDS(convolve(floats({1, 2}), floats({1, inf})), 3, {1, inf, inf});
  EXPECT_FAILS(ValueError, "vectors with elements", convolve(a, zeros(0)));
}

}  // namespace
}  // namespace trine::test
