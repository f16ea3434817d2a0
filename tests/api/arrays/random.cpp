// The generator's streams, against Philox written out on the host, and its distributions.
#include <array>
#include <cmath>
#include <numbers>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Random);

using Words = std::array<std::uint32_t, 4>;

Words philox(Words x, std::uint64_t key) {
  auto low = static_cast<std::uint32_t>(key);
  auto high = static_cast<std::uint32_t>(key >> 32U);
  for (int round = 0; round < 10; ++round, low += 0x9E3779B9U, high += 0xBB67AE85U) {
    const std::uint64_t p = std::uint64_t{0xD2511F53U} * x[0];
    const std::uint64_t q = std::uint64_t{0xCD9E8D57U} * x[2];
    x = {static_cast<std::uint32_t>(q >> 32U) ^ x[1] ^ low, static_cast<std::uint32_t>(q),
         static_cast<std::uint32_t>(p >> 32U) ^ x[3] ^ high, static_cast<std::uint32_t>(p)};
  }
  return x;
}

TEST(Philox, TheReferenceGivesThePublishedAnswers) {
  EXPECT_EQ(philox({}, 0), (Words{0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8}));
  EXPECT_EQ(philox({0x243F6A88, 0x85A308D3, 0x13198A2E, 0x03707344}, 0x299F31D0A4093822),
            (Words{0xD16CFE09, 0x94FDCCEB, 0x5001E420, 0x24126EA1}));
}

TEST_P(Random, EveryDrawFollowsItsCounter) {
  constexpr std::uint64_t seed = 0x0123456789ABCDEF;
  constexpr std::uint32_t count = 37;
  Generator generator(seed);
  const auto expect_draw = [&](const Tensor& drawn, std::uint32_t number, double tolerance,
                               double (*from)(const Words&)) {
    std::vector<double> expected;
    expected.reserve(count);
    for (std::uint32_t i = 0; i < count; ++i)
      expected.push_back(from(philox({i, 0, number, 0}, seed)));
    EXPECT_HOLDS(drawn, count, expected, tolerance) << "draw " << number;
  };
  expect_draw(generator.integers(0, 1L << 32, count, {.dtype = uint32}), 0, 0,
              [](const Words& w) { return 1.0 * w[0]; });
  expect_draw(generator.random(count, {.dtype = float32}), 1, 0,
              [](const Words& w) { return (w[0] >> 8U) * 0x1p-24; });
  expect_draw(generator.integers(-3, 4, count), 2, 0,
              [](const Words& w) { return std::floor(7 * (w[0] + w[1] * 0x1p-32) * 0x1p-32) - 3; });
  expect_draw(generator.normal(1, 2, count), 3, 1e-4, [](const Words& w) {
    return 1 - 2 * std::sqrt(-2 * std::log(w[0] * 0x1p-32)) *
                   std::cos(std::numbers::pi * w[2] * 0x1p-31);
  });
  if (!has_64_bits()) return;
  expect_draw(generator.random(count), 4, 0,
              [](const Words& w) { return w[0] * 0x1p-32 + (w[1] >> 11U) * 0x1p-53; });
  expect_draw(generator.integers(0, 3L << 40, count), 5, 0, [](const Words& w) {
    return static_cast<double>(((std::uint64_t{w[0]} << 28U) + (w[1] >> 4U)) * 3 >> 20U);
  });
}

TEST_P(Random, DrawsFuseAndRepeat) {
  constexpr int n = 1 << 18;
  Generator generator(7);
  Generator twin = generator;
  const Tensor x = generator.uniform(-1, 1, n, {.dtype = float32});
  const Tensor y = generator.uniform(-1, 1, n, {.dtype = float32});
  const Stats cost = cost_of([&] {
    EXPECT_HOLDS(4 * mean(x * x + y * y < 1, all_axes, {.dtype = float32}), {}, {std::numbers::pi},
                 0.015);
  });
  EXPECT_LT(cost.bytes_allocated, n);
  EXPECT_TRUE(
      array_equal(reshape(x, {512, 512}), twin.uniform(-1, 1, {512, 512}, {.dtype = float32})));
}

TEST_P(Random, MomentsAndEnds) {
  constexpr int n = 1 << 17;
  Generator generator(1);
  const Tensor z = generator.standard_normal(n);
  EXPECT_HOLDS(stack({mean(z), var(z), mean(square(square(z))) / 10}), 3, {0, 1, 0.3}, 0.015);
  for (const DType dtype : {float8_e4m3, float16, bfloat16}) {
    const Tensor u = generator.random(n, {.dtype = dtype});
    EXPECT_HOLDS(stack({min(u), max(u)}), 2, {0, 1 - finfo(dtype).eps / 2}) << dtype;
  }
  const Tensor bytes = generator.integers(-128, 127, n, {.dtype = int8, .endpoint = true});
  EXPECT_HOLDS(stack({min(bytes), max(bytes)}), 2, {-128, 127});
}

TEST_P(Random, ParametersBroadcastAndAreChecked) {
  Generator generator(0);
  const Tensor drawn = generator.normal(counting({2, 1}), 0, 3);
  EXPECT_HOLDS(drawn, {2, 3}, {0, 0, 0, 1, 1, 1});
  EXPECT_EQ(drawn.dtype(), float32);
  EXPECT_HOLDS(generator.random({0, 2}), {0, 2}, {});
  EXPECT_FAILS(ValueError, "scale is negative", generator.normal(0, -1));
  EXPECT_FAILS(ValueError, "not finite", generator.uniform(0, inf));
  EXPECT_FAILS(ValueError, "none from 3 to 3", generator.integers(3, 3));
  EXPECT_FAILS(ValueError, "outside the range of uint8",
               generator.integers(0, 257, 1, {.dtype = uint8}));
  EXPECT_FAILS(TypeError, "not int32", generator.random(1, {.dtype = int32}));
  EXPECT_FAILS(TypeError, "not float64", generator.integers(0, 1.5));
}

}  // namespace
}  // namespace trine::test
