// Long sums stay accurate, and their bits repeat.
#include <cmath>

#include "samples.hpp"
#include "support/accuracy.hpp"
#include "support/devices.hpp"
#include "support/thread_count.hpp"

namespace trine::test {
namespace {

TRINE_DEVICE_SUITE(ReductionAccuracy);

// Added in sequence, these would be off by tens of thousands of ulp.
TEST_P(ReductionAccuracy, MillionsOfEqualTerms) {
  constexpr float tenth = 0.1F;
  const Tensor x = array(std::vector<float>(3 << 20, tenth), {.device = device()});
  const auto check = [&](const Shape& shape, int axis) {
    const Exacts truth(static_cast<std::size_t>(shape[1 - axis]),
                       tenth * static_cast<Real>(shape[axis]));
    EXPECT_TRUE(has_values(sum(reshape(x, shape), axis), truth, 32)) << shape << " over " << axis;
    EXPECT_TRUE(has_values(sum(abs(reshape(x, shape)), axis), truth, 32))
        << shape << " over " << axis;
  };
  check({1, 3 << 20}, 1);
  check({3, 1 << 20}, 1);
  check({1 << 20, 3}, 0);
  check({1 << 16, 48}, 0);
  check({1 << 12, 768}, 0);
}

TEST_P(ReductionAccuracy, NarrowFloatsAccumulateInFloat32) {
  for (const DType dtype : {float16, bfloat16, float8_e5m2}) {
    const Tensor x = make_tensor(Exacts(40960, 1), dtype, device());
    EXPECT_TRUE(has_values(sum(x), {40960})) << dtype;
    EXPECT_TRUE(has_values(mean(x * 4), {4})) << dtype;
  }
}

TEST_P(ReductionAccuracy, AVarianceIgnoresALargeOffset) {
  Exacts values;
  for (int i = 0; i < 4096; ++i) values.emplace_back(i % 2 == 0 ? 4001 : 3999);
  EXPECT_TRUE(has_values(var(make_tensor(values, float32, device())), {1}, 2));
}

TEST_P(ReductionAccuracy, LogsumexpNeitherOverflowsNorUnderflows) {
  const Tensor x = make_tensor({1000, 1000, -1000, -1000}, float32, device(), {2, 2});
  EXPECT_TRUE(has_values(logsumexp(x, 1), {1000 + std::log(2.0L), -1000 + std::log(2.0L)}, 1));
}

TEST_P(ReductionAccuracy, TheBitsAreTheSameForAnyThreadCount) {
  constexpr std::int64_t size = 3 * 7 * 11 * 13 * 17 * 19;
  const Tensor x = make_tensor(tame_values(float32, size), float32, device());
  const auto results = [&](int threads) {
    const ThreadCount count(threads);
    std::vector<std::vector<std::byte>> bytes{sum(x).bytes(), sum(x * x).bytes()};
    for (const std::int64_t rows : Shape{3, 77, 4199, size / 3}) {
      for (const int axis : {0, 1}) {
        bytes.push_back(sum(reshape(x, {rows, -1}), axis).bytes());
        bytes.push_back(var(reshape(x, {rows, -1}), axis).bytes());
      }
    }
    return bytes;
  };
  const auto expected = results(1);
  for (const int threads : {2, 3, 16})
    EXPECT_TRUE(results(threads) == expected) << threads << " threads";
}

}  // namespace
}  // namespace trine::test
