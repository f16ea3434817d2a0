#include <cmath>
#include <limits>

#include "sample.hpp"
#include "support/devices.hpp"
#include "support/parallel.hpp"
#include "trine/trine.hpp"

namespace trine::test {
namespace {

TRINE_DEVICE_SUITE(Scan);

using enum Arrangement;

enum class Kind : std::uint8_t { sum, prod };

Tensor scan(Kind kind, const Tensor& x, int axis) {
  return kind == Kind::sum ? cumulative_sum(x, axis) : cumulative_prod(x, axis);
}

DType total_dtype(DType dtype, Device device) {
  if (is_floating(dtype) || is_complex(dtype)) return dtype;
  const bool is_signed = dtype == bool_ || is_signed_integer(dtype);
  if (supports(device, int64)) return is_signed ? int64 : uint64;
  return is_signed ? int32 : uint32;
}

Exacts reference_scan(Kind kind, const Sample& x, int axis, DType total) {
  std::size_t inner = 1;
  for (int later = axis + 1; later < x.tensor.ndim(); ++later) {
    inner *= static_cast<std::size_t>(x.tensor.shape(later));
  }
  const auto length = static_cast<std::size_t>(x.tensor.shape(axis));
  const auto combine = kind == Kind::sum ? add_exactly : multiply_exactly;
  Exacts running = x.values;
  for (std::size_t i = 0; i < running.size(); ++i) {
    if (i / inner % length > 0) running[i] = combine(running[i - inner], running[i], total);
  }
  for (Exact& value : running) value = held_as(value, total);
  return running;
}

// Odd integers and units, whose products are exact and never reach zero.
Exacts factors(DType dtype, const Shape& shape) {
  Exacts values = exact_terms(dtype, shape, 2);
  for (Exact& value : values) {
    if (dtype == bool_) {
      value = value.real() == 0 ? 1 : 0;
    } else if (is_integer(dtype)) {
      value = held_as(add_exactly(add_exactly(value, value, dtype), 1, dtype), dtype);
    } else {
      value = Exact(value.real() < 0 ? -1 : 1) * (value.imag() > 0 ? Exact(0, 1) : Exact(1));
    }
  }
  return values;
}

testing::AssertionResult scans_exactly(Kind kind, const Sample& x, int axis) {
  const DType total = total_dtype(x.tensor.dtype(), x.tensor.device());
  return matches(scan(kind, x.tensor, axis), x.tensor.shape(), total,
                 reference_scan(kind, x, axis, total));
}

struct ScanCase {
  Shape shape;
  int axis = 0;
  Arrangement layout = contiguous;
};

void check_scans(Kind kind, const std::vector<ScanCase>& cases, const std::vector<DType>& dtypes,
                 Device device) {
  check_in_parallel(cases.size() * dtypes.size(), [&](std::size_t number) {
    const auto& [shape, axis, layout] = cases[number / dtypes.size()];
    const DType dtype = dtypes[number % dtypes.size()];
    const Exacts values = kind == Kind::sum ? exact_terms(dtype, shape, 1) : factors(dtype, shape);
    EXPECT_TRUE(scans_exactly(kind, {values, shape, dtype, device, layout}, axis))
        << name_of(layout) << ' ' << dtype << " along " << axis;
  });
}

TEST_P(Scan, SumsOfEveryDtype) {
  check_scans(Kind::sum, {{9001}, {{3, 301}, 1}, {{2, 70, 33}, 1}}, dtypes(), device());
}

TEST_P(Scan, ProductsOfEveryDtype) {
  check_scans(Kind::prod, {{9001}, {{2, 70, 3}, 1}}, dtypes(), device());
}

TEST_P(Scan, EveryLayoutAndAxis) {
  std::vector<ScanCase> cases;
  for (const Arrangement layout : arrangements) {
    cases.push_back({9000, 0, layout});
    for (const int axis : {0, 1, 2}) cases.push_back({{5, 37, 12}, axis, layout});
  }
  check_scans(Kind::sum, cases, {float32}, device());
}

TEST_P(Scan, LinesOfEveryLengthAndSpacing) {
  std::vector<ScanCase> cases{{{140'001, 3}, 1}, {{3, 140'001}, 0}, {600'001}, {{2, 30'001}, 1}};
  for (const int length : {1, 2, 7, 8, 9, 100, 2047, 2048, 2049}) {
    for (const int outer : {1, 3}) {
      for (const int inner : {1, 2, 5, 33}) cases.push_back({{outer, length, inner}, 1});
    }
  }
  check_scans(Kind::sum, cases, {float32}, device());
}

TEST_P(Scan, EmptyAndZeroDimensional) {
  check_scans(Kind::sum, {{0}, {{0, 3}, 0}, {{0, 3}, 1}}, dtypes(), device());
  const Tensor single = full({}, 2.5, {.dtype = float32, .device = device()});
  EXPECT_TRUE(matches(cumulative_prod(single), 1, float32, {2.5}));
  EXPECT_TRUE(matches(cumulative_prod(zeros(0, {float32, device()}), {}, {.include_initial = true}),
                      1, float32, {1}));
}

TEST_P(Scan, Options) {
  const Tensor x = array({{100, 100, 100}, {1, 2, 3}}, {.dtype = int8, .device = device()});
  EXPECT_TRUE(matches(cumulative_sum(x, -1, {.dtype = int8, .include_initial = true}), {2, 4}, int8,
                      {0, 100, -56, 44, 0, 1, 3, 6}));
  EXPECT_TRUE(matches(cumulative_prod(x, 0, {.dtype = float32}), {2, 3}, float32,
                      {100, 100, 100, 100, 200, 300}));
  EXPECT_TRUE(matches(cumulative_sum(broadcast_to(x(1), {2, 3}), 0, {.dtype = int32}), {2, 3},
                      int32, {1, 2, 3, 2, 4, 6}));
  EXPECT_THROW(cumulative_sum(x), ValueError);
  EXPECT_THROW(cumulative_prod(x, 2), ValueError);
}

TEST_P(Scan, CarriesNanAndInfinityForwardOnly) {
  constexpr Real infinity = std::numeric_limits<Real>::infinity();
  for (const Kind kind : {Kind::sum, Kind::prod}) {
    Exacts values = factors(float32, 9001);
    values[3001] = infinity;
    values[7002] = kind == Kind::sum ? -infinity : 0;
    EXPECT_TRUE(scans_exactly(kind, {values, 9001, float32, device()}, 0));
  }
  const Tensor first = make_tensor({{infinity, 1}}, complex64, device());
  EXPECT_TRUE(matches(cumulative_prod(first), 1, complex64, {{infinity, 1}}));
}

TEST_P(Scan, KeepsNegativeZero) {
  const Tensor sums = cumulative_sum(make_tensor(Exacts(9001, -0.0), float32, device()));
  for (const float sum : sums.to_vector<float>()) ASSERT_TRUE(sum == 0 && std::signbit(sum));
}

// One sum after another in float32 would be off by hundreds of ulp.
TEST_P(Scan, IsAccurateAndRepeats) {
  constexpr int length = 300'001;
  const Sample x(rounded_terms(float32, length, 0, 1, 3), length, float32, device());
  const Exacts expected = reference_scan(Kind::sum, x, 0, float32);
  std::vector<Real> tolerances;
  for (const Exact value : expected) tolerances.push_back(48 * ulp_at(value.real(), float32));
  const Tensor sums = cumulative_sum(x.tensor);
  EXPECT_TRUE(matches(sums, length, float32, expected, tolerances));
  EXPECT_EQ(sums.bytes(),
            cumulative_sum(Sample(x.values, length, float32, device(), misaligned).tensor).bytes());
}

}  // namespace
}  // namespace trine::test
