// where, clip, masked_fill and take.
#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Selecting);

TEST_P(Selecting, WhereBroadcastsAllThreeAndTakesAnyCondition) {
  const Tensor gate = array({{0.0F}, {not_a_number}}, {.dtype = float32});
  EXPECT_HOLDS(where(gate, counting(3), array(-1.0F)), {2, 3}, {-1, -1, -1, 0, 1, 2});
  EXPECT_HOLDS(where(counting(3, int8), 1, -inf), 3, {-inf, 1, 1});
  EXPECT_HOLDS(where(false, 5, counting(2)), 2, {0, 1});
  EXPECT_FAILS(ValueError, "where: shapes (3,) and (2,)", where(counting(3), counting(2), 0));
}

TEST_P(Selecting, Clip) {
  const Tensor x = array({-5.0, not_a_number, 0.5, 5.0}, {.dtype = float32});
  EXPECT_HOLDS(clip(x, -1, 1), 4, {-1, not_a_number, 0.5, 1});
  EXPECT_HOLDS(clip(x, {}, 0), 4, {-5, not_a_number, 0, 0});
  EXPECT_HOLDS(clip(x, 0), 4, {0, not_a_number, 0.5, 5});
  EXPECT_HOLDS(clip(x, {}, {}), 4, {-5, not_a_number, 0.5, 5});
  EXPECT_HOLDS(clip(x, 2, 1), 4, {1, not_a_number, 1, 1});
  EXPECT_HOLDS(clip(counting(3), array({{1.0F}, {2.0F}}), 9), {2, 3}, {1, 1, 2, 2, 2, 2});
  const Tensor bytes = array({0, 100, 255}, {.dtype = uint8});
  EXPECT_HOLDS(clip(bytes, -1000, 1000), 3, {0, 100, 255});
  EXPECT_HOLDS(clip(bytes, -1, 99.5), 3, {0, 99.5, 99.5});
  EXPECT_HOLDS(clip(array({(1 << 27) + 1}, {.dtype = int32}), 0, (1 << 26) + 1), 1,
               {(1 << 26) + 1});
  EXPECT_FAILS(ValueError, "clip: 300 is outside", clip(bytes, 300));
}

TEST_P(Selecting, MaskedFill) {
  const Tensor x = counting({2, 3}, int16);
  const Tensor mask = array({0, 7, 0}, {.dtype = uint8});
  EXPECT_HOLDS(masked_fill(x, mask, -1), {2, 3}, {0, -1, 2, 3, -1, 5});
  EXPECT_HOLDS(masked_fill(x, x > 3, array({9.5F})), {2, 3}, {0, 1, 2, 3, 9, 9});
  EXPECT_EQ(masked_fill(x, mask, 0.5).dtype(), int16);
  EXPECT_FAILS(TypeError, "bool or uint8, not int16", masked_fill(x, x, 0));
  EXPECT_FAILS(ValueError, "(2, 3) does not broadcast to (3,)", masked_fill(x(0), x > 0, 0));
}

TEST_P(Selecting, Take) {
  const Tensor x = counting({2, 3});
  EXPECT_HOLDS(take(x, array({{2, 0}, {-1, -3}}), 1), {2, 2, 2}, {2, 0, 2, 0, 5, 3, 5, 3});
  EXPECT_HOLDS(take(flip(x * 2), array(1, {.dtype = int32}), 0), 3, {4, 2, 0});
  EXPECT_HOLDS(take(permute_dims(x), array({1, 4}, {.dtype = uint8})), 2, {3, 2});
  EXPECT_HOLDS(take(x, arange(0), 1), {2, 0}, {});
  EXPECT_HOLDS(sum(take(x, arange(6) % 2, 0) + 1, 0), 3, {15, 21, 27});
  EXPECT_FAILS(TypeError, "must be integers", take(x, x, 0));
  EXPECT_FAILS(ValueError, "axis 2", take(x, arange(1), 2));
  EXPECT_FAILS(IndexError, "is empty", take(zeros(0), arange(1), 0));
}

TEST_P(Selecting, TakeWorksForEveryDtype) {
  const Tensor positions = array({4, 0, -2}, {.dtype = int32});
  std::vector<Tensor> results;
  for (const DType dtype : dtypes()) results.push_back(take(counting(5, dtype), positions));
  eval(results);
  for (const Tensor& result : results) {
    const bool is_bool = result.dtype() == bool_;
    EXPECT_HOLDS(result, 3, {is_bool ? 1.0 : 4.0, 0, is_bool ? 1.0 : 3.0}) << result.dtype();
  }
}

TEST_P(Selecting, ABadIndexThrowsByTheNextReadAndSpoilsNothing) {
  const Tensor x = counting(4);
  const auto read = [&](Scalar position, DType dtype) {
    return take(x, array({1, position}, {.dtype = dtype})).to_vector<float>();
  };
  EXPECT_FAILS(IndexError, "out of range", read(4, int32));
  EXPECT_FAILS(IndexError, "out of range", read(-5, int32));
  EXPECT_FAILS(IndexError, "out of range", read(INT32_MIN, int32));
  EXPECT_FAILS(IndexError, "out of range", read(UINT32_MAX, uint32));
  if (supports(device(), int64)) {
    EXPECT_FAILS(IndexError, "out of range", read((1L << 32) + 1, int64));
    EXPECT_FAILS(IndexError, "out of range", read(UINT64_MAX, uint64));
  }
  EXPECT_FAILS(IndexError, "out of range", eval(take(x, array({1 << 30}))), synchronize(device()));
  EXPECT_EQ(read(-1, int32), std::vector<float>({1, 3}));
}

TEST_P(Selecting, ANegativeIntegerPowerThrowsByTheNextRead) {
  const Tensor x = counting(3, int32);
  EXPECT_FAILS(ValueError, "negative", pow(x, -2));
  EXPECT_FAILS(ValueError, "negative", pow(x, x - 1).to_vector<int>());
  EXPECT_HOLDS(pow(x, x), 3, {1, 1, 4});
}

}  // namespace
}  // namespace trine::test
