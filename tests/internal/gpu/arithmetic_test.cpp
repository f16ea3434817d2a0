// The IEEE arithmetic that shader compilers and GPUs like to bend, against the host's.
#include <cmath>
#include <limits>

#include "internal/drivers/fixture.hpp"
#include "trine/trine.hpp"

namespace trine::detail {
namespace {

TRINE_DRIVER_SUITE(Arithmetic);

using Floats = std::vector<float>;

// Applies one expression to a tensor and to each of its numbers.
template <class Expression>
void expect_as_on_host(Device device, const Floats& numbers, const char* name,
                       Expression expression) {
  const Floats found = Tensor(expression(array(numbers, {.device = device}))).to_vector<float>();
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    const auto expected = static_cast<float>(expression(numbers[i]));
    const bool is_same = found[i] == expected && std::signbit(found[i]) == std::signbit(expected);
    ASSERT_TRUE(is_same || (std::isnan(found[i]) && std::isnan(expected)))
        << name << " of " << numbers[i] << " is " << found[i] << ", not " << expected;
  }
}

#define EXPECT_AS_ON_HOST(numbers, expression) \
  expect_as_on_host(device(), numbers, #expression, [](const auto& x) { return expression; })

TEST_P(Arithmetic, NothingIsSimplifiedAway) {
  constexpr float infinity = std::numeric_limits<float>::infinity();
  const Floats numbers{0.0F,  -0.0F,    1.0F,      -3.5F,        1.0001F,
                       3e38F, infinity, -infinity, std::nanf("")};
  // NOLINTBEGIN(misc-redundant-expression)
  EXPECT_AS_ON_HOST(numbers, x - x);
  EXPECT_AS_ON_HOST(numbers, x / x);
  EXPECT_AS_ON_HOST(numbers, x != x);
  EXPECT_AS_ON_HOST(numbers, x <= x);
  EXPECT_AS_ON_HOST(numbers, x * x - x * x);
  // NOLINTEND(misc-redundant-expression)
  EXPECT_AS_ON_HOST(numbers, x + -x);
  EXPECT_AS_ON_HOST(numbers, x != 1.0F);
  EXPECT_AS_ON_HOST(numbers, !(x < 1.0F));
  EXPECT_AS_ON_HOST(numbers, x * 0.0F);
  EXPECT_AS_ON_HOST(numbers, (x + 1e8F) - 1e8F);
  EXPECT_AS_ON_HOST(numbers, x * 0.9999F - 1.0F);
}

TEST_P(Arithmetic, ExactQuotientsAndRootsAreExact) {
  Floats integers(4095);
  for (std::size_t i = 0; i < integers.size(); ++i) integers[i] = static_cast<float>(i + 1);
  using std::sqrt;
  EXPECT_AS_ON_HOST(integers, (x * (4096.0F - x)) / x);
  EXPECT_AS_ON_HOST(integers, (x * 0x1p115F) / 0x1p127F);
  EXPECT_AS_ON_HOST(integers, sqrt(x * x));
}

TEST_P(Arithmetic, NarrowingRoundsEvenIfItIsUndone) {
  if (!supports(device(), float64)) GTEST_SKIP() << "the device has no float64";
  const Tensor x = array({0.1}, {.device = device()});
  EXPECT_EQ(x.astype(float32).astype(float64).item(), static_cast<double>(0.1F));
}

TEST_P(Arithmetic, RemaindersOfNegativeIntegers) {
  for (const DType dtype : {int32, int64}) {
    if (!supports(device(), dtype)) continue;
    const Tensor a = array({-7, 7, -7}, {dtype, device()});
    const Tensor b = array({3, -3, -3}, {dtype, device()});
    EXPECT_EQ(remainder(a, b).to_vector<int>(), (std::vector{2, -2, -1})) << dtype;
  }
}

}  // namespace
}  // namespace trine::detail
