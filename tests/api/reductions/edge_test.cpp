// NaN, infinities, ties, empty axes, options and bad arguments.
#include <cmath>
#include <limits>

#include "samples.hpp"
#include "support/accuracy.hpp"
#include "support/devices.hpp"
#include "support/parallel.hpp"

namespace trine::test {
namespace {

TRINE_DEVICE_SUITE(ReductionEdges);

constexpr Real infinity = std::numeric_limits<Real>::infinity();
constexpr Real not_a_number = std::numeric_limits<Real>::quiet_NaN();

// Row i and column i have the special value at i, and again later on.
Exacts with_bands(Exacts values, std::int64_t side, Exact special) {
  for (std::int64_t i = 1; i < side; ++i) {
    values[i * side + i] = special;
    if (i + 9 < side) values[i * side + i + 9] = values[(i + 9) * side + i] = special;
  }
  return values;
}

TEST_P(ReductionEdges, NanAndInfinityAtEveryPosition) {
  constexpr std::int64_t side = 76;
  std::vector<DType> types{float32, float16, complex64};
  if (device().is_cpu()) types.insert(types.end(), {float64, bfloat16, float8_e5m2, complex128});
  check_in_parallel(types.size() * 3, [&](std::size_t number) {
    const DType dtype = types[number / 3];
    const Shape axes = number % 3 == 2 ? Shape{0, 1} : Shape{number % 3};
    std::vector<Exact> specials{not_a_number, Exact(1, not_a_number)};
    if (!is_complex(dtype)) specials = {not_a_number, infinity, -infinity};
    for (const Exact special : specials) {
      const Exacts values = with_bands(tame_values(dtype, side * side), side, special);
      check_reductions(reduction_cases(), make_sample(values, dtype, device(), {side, side}), axes);
    }
  });
}

TEST_P(ReductionEdges, TheFirstOfEqualExtremesWins) {
  constexpr std::int64_t length = 70001;
  for (const Real extreme : {99.0L, -99.0L, not_a_number}) {
    for (const std::int64_t first : {0, 15, 16, 3071, 16384, 65537, 70000}) {
      Exacts values = small_integers(length);
      for (std::int64_t i = first; i < length; i += 1009) values[i] = extreme;
      check_reductions(reduction_cases({"argmax", "argmin", "max", "min"}),
                       make_sample(values, float32, device(), {length}), {0});
    }
  }
}

TEST_P(ReductionEdges, RowsOfNothingButTheIdentity) {
  for (const DType dtype : {float32, int32, uint32}) {
    const Real lowest = dtype == float32 ? -infinity : static_cast<Real>(iinfo(dtype).min);
    const Real highest = dtype == float32 ? infinity : static_cast<Real>(iinfo(dtype).max);
    Exacts values(37, lowest);
    values.resize(74, highest);
    const Sample sample = make_sample(values, dtype, device(), {2, 37});
    check_reductions(reduction_cases({"argmax", "argmin", "max", "min"}), sample, {1});
    if (dtype == float32) check_reductions(reduction_cases({"logsumexp"}), sample, {1});
  }
}

TEST_P(ReductionEdges, ZerosOfEitherSignAreTiedAndSumToPlusZero) {
  const Tensor x = make_tensor({-0.0L, 0.0L, 0.0L, -0.0L, -0.0L, -0.0L}, float32, device(), {3, 2});
  EXPECT_TRUE(has_values(argmax(x, 1), {0, 0, 0}));
  EXPECT_TRUE(has_values(argmin(x, 1), {0, 0, 0}));
  EXPECT_TRUE(has_values(sum(x, 1), {0, 0, 0}));
  EXPECT_TRUE(has_values(prod(x, 1), {-0.0L, -0.0L, 0}));
  EXPECT_TRUE(has_values(any(x, 1), {0, 0, 0}));
}

TEST_P(ReductionEdges, EmptyAxes) {
  const Tensor x = zeros({2, 0}, {.dtype = float32, .device = device()});
  EXPECT_TRUE(has_values(sum(x, 1), {0, 0}));
  EXPECT_TRUE(has_values(prod(x, 1), {1, 1}));
  EXPECT_TRUE(has_values(mean(x, 1), {not_a_number, not_a_number}));
  EXPECT_TRUE(has_values(var(x), {not_a_number}));
  EXPECT_TRUE(has_values(trine::std(x), {not_a_number}));
  EXPECT_TRUE(has_values(logsumexp(x), {-infinity}));
  EXPECT_TRUE(has_values(any(x, 1), {0, 0}));
  EXPECT_TRUE(has_values(all(x, 1), {1, 1}));
  EXPECT_TRUE(has_values(count_nonzero(x), {0}));
  for (const ReductionCase& reduction : reduction_cases({"max", "min", "argmax", "argmin"})) {
    EXPECT_THROW(reduction.call(x, 1, false), ValueError) << reduction.name;
    EXPECT_THROW(reduction.call(x, all_axes, false), ValueError) << reduction.name;
  }
  check_reductions(reduction_cases(), {x, {}}, {0});
  check_reductions(reduction_cases(), {x, {}}, {0}, true);
}

TEST_P(ReductionEdges, BadAxesThrow) {
  const Tensor x = ones({2, 3}, {.dtype = float32, .device = device()});
  for (const ReductionCase& reduction : reduction_cases()) {
    for (const Shape& axes : {Shape{2}, Shape{-3}, Shape{1, -1}}) {
      EXPECT_THROW(reduction.call(x, axes, false), ValueError) << reduction.name << axes;
    }
  }
  EXPECT_THROW(var(x, all_axes, {.dtype = int32}), TypeError);
  EXPECT_EQ(sum(x).item(), 6);
}

TEST_P(ReductionEdges, TheAccumulatorDtype) {
  const Tensor bytes = make_tensor({100, 100, 100, -7}, int8, device());
  EXPECT_TRUE(has_values(sum(bytes), {293}));
  EXPECT_TRUE(has_values(sum(bytes, 0, {.dtype = int8}), {37}));
  EXPECT_TRUE(has_values(sum(bytes, 0, {.dtype = uint8}), {37}));
  EXPECT_TRUE(has_values(prod(bytes, 0, {.dtype = int16}), {12352}));
  EXPECT_TRUE(has_values(sum(bytes, 0, {.dtype = bool_}), {1}));
  EXPECT_TRUE(has_values(mean(bytes, 0, {.dtype = float16}), {73.25}));
  EXPECT_EQ(sum(bytes, 0, {.dtype = float32}).dtype(), float32);

  const Tensor fractions = make_tensor({1.75, 2.75, -0.5}, float32, device());
  EXPECT_TRUE(has_values(sum(fractions, 0, {.dtype = int32}), {3}));
  if (!supports(device(), float64)) {
    EXPECT_THROW(sum(fractions, 0, {.dtype = float64}), TypeError);
    return;
  }
  const Tensor uneven = make_tensor({0x1p30L, 1, 0.5}, float32, device());
  EXPECT_TRUE(has_values(sum(uneven, 0, {.dtype = float64}), {0x1p30L + 1.5L}));
}

TEST_P(ReductionEdges, IntegerSumsWrap) {
  const DType dtype = supports(device(), int64) ? int64 : int32;
  const Exacts values(1001, static_cast<Real>(iinfo(dtype).max));
  check_reductions(reduction_cases({"sum", "prod"}), make_sample(values, dtype, device(), {1001}),
                   {0});
}

TEST_P(ReductionEdges, TheCorrectionOfAVariance) {
  const Tensor x = make_tensor({1, 2, 3, 6}, float32, device());
  EXPECT_TRUE(has_values(var(x), {3.5}));
  EXPECT_TRUE(has_values(var(x, 0, {.correction = 2}), {7}));
  EXPECT_TRUE(has_values(trine::std(x, 0, {.correction = 0.5}), {2}, 1));
  EXPECT_TRUE(has_values(var(x, 0, {.correction = 5}), {infinity}));
}

}  // namespace
}  // namespace trine::test
