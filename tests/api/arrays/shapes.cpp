// Joining, splitting, repeating, padding and diagonals. The expected values are NumPy's.
#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Shapes);

TEST_P(Shapes, ConcatAndStack) {
  const Tensor a = counting({2, 2}, int8);
  const Tensor b = counting({2, 1}) + 0.5;
  EXPECT_HOLDS(concat({a, b, zeros({2, 0}, {.dtype = bool_})}, -1), {2, 3}, {0, 1, 0.5, 2, 3, 1.5});
  EXPECT_HOLDS(concat({b, flip(a)}, std::nullopt), 6, {0.5, 1.5, 3, 2, 1, 0});
  EXPECT_HOLDS(stack({a(0), a(1)}, 1), {2, 2}, {0, 2, 1, 3});
  EXPECT_HOLDS(hstack({a(0, 1), a(1)}), 3, {1, 2, 3});
  EXPECT_HOLDS(hstack({b, a}), {2, 3}, {0.5, 0, 1, 1.5, 2, 3});
  EXPECT_HOLDS(vstack({a(1), a}), {3, 2}, {2, 3, 0, 1, 2, 3});
  EXPECT_EQ(concat({a, a.astype(uint8), a.astype(float16)}).dtype(), float16);
  EXPECT_FAILS(ValueError, "at least one", concat({}));
  EXPECT_FAILS(ValueError, "(2, 2) and (2, 1) must match apart from axis 0", concat({a, b}));
  EXPECT_FAILS(ValueError, "0-d", concat({a(0, 0)}));
  EXPECT_FAILS(ValueError, "stack: shapes (2, 2) and (2, 1) differ", stack({a, b}));
  EXPECT_FAILS(ValueError, "stack: axis 3", stack({a}, 3));
}

TEST_P(Shapes, Splitting) {
  const Tensor x = counting(7);
  const std::vector<Tensor> uneven = array_split(x, 3);
  ASSERT_EQ(uneven.size(), 3U);
  EXPECT_HOLDS(uneven[0], 3, {0, 1, 2});
  EXPECT_HOLDS(uneven[2], 2, {5, 6});
  EXPECT_EQ(split(x, {3}).size(), 2U);
  EXPECT_HOLDS(split(x, {5, -5, 99}).at(2), 5, {2, 3, 4, 5, 6});
  EXPECT_HOLDS(split(counting({2, 4}), 2, 1).at(1), {2, 2}, {2, 3, 6, 7});
  EXPECT_HOLDS(unstack(counting({2, 3}), -1).at(2), 2, {2, 5});
  EXPECT_TRUE(unstack(zeros({0, 2})).empty());
  EXPECT_FAILS(ValueError, "3 equal pieces", split(x, 3));
  EXPECT_FAILS(ValueError, "into 0 pieces", array_split(x, 0));
}

TEST_P(Shapes, TileAndRepeat) {
  const Tensor x = counting({2, 2}, int16);
  EXPECT_HOLDS(tile(x, 2), {2, 4}, {0, 1, 0, 1, 2, 3, 2, 3});
  EXPECT_HOLDS(tile(x(1), {2, 1}), {2, 2}, {2, 3, 2, 3});
  EXPECT_HOLDS(tile(x, {0, 3}), {0, 6}, {});
  EXPECT_HOLDS(repeat(x, 2), 8, {0, 0, 1, 1, 2, 2, 3, 3});
  EXPECT_HOLDS(repeat(x, array({2}), 0), {4, 2}, {0, 1, 0, 1, 2, 3, 2, 3});
  EXPECT_HOLDS(repeat(x, array({0, 3}), 1), {2, 3}, {1, 1, 1, 3, 3, 3});
  EXPECT_HOLDS(repeat(x, array({0, 0}), 1), {2, 0}, {});
  EXPECT_FAILS(ValueError, "-1 times", tile(x, -1));
  EXPECT_FAILS(ValueError, "negative", repeat(x, array({2, -1}), 0));
  EXPECT_FAILS(ValueError, "do not match axis 0", repeat(x, array({1, 2, 3}), 0));
  EXPECT_FAILS(TypeError, "counts are integers", repeat(x, 1.5));
}

TEST_P(Shapes, Roll) {
  const Tensor x = counting({2, 3});
  EXPECT_HOLDS(roll(x, 2), {2, 3}, {4, 5, 0, 1, 2, 3});
  EXPECT_HOLDS(roll(x, -7, 1), {2, 3}, {1, 2, 0, 4, 5, 3});
  EXPECT_HOLDS(roll(flip(x), 1, {0, 1}), {2, 3}, {0, 2, 1, 3, 5, 4});
  EXPECT_HOLDS(roll(x, {1, 2}, {1, -1}), {2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_HOLDS(roll(x(0), INT64_MIN), 3, {2, 0, 1});
  EXPECT_HOLDS(roll(zeros(0), 3), 0, {});
  EXPECT_FAILS(ValueError, "do not match", roll(x, {1, 2, 3}, {0, 1}));
}

TEST_P(Shapes, Pad) {
  const Tensor x = counting(3, uint8) + 1;
  EXPECT_HOLDS(pad(x, {2, 1}, PadMode::constant, 9), 6, {9, 9, 1, 2, 3, 9});
  EXPECT_HOLDS(pad(x, 2, PadMode::edge), 7, {1, 1, 1, 2, 3, 3, 3});
  EXPECT_HOLDS(pad(x, 2, PadMode::reflect), 7, {3, 2, 1, 2, 3, 2, 1});
  EXPECT_HOLDS(pad(x, {5, 0}, PadMode::reflect), 8, {2, 1, 2, 3, 2, 1, 2, 3});
  EXPECT_HOLDS(pad(x, {1, 4}, PadMode::symmetric), 8, {1, 1, 2, 3, 3, 2, 1, 1});
  EXPECT_HOLDS(pad(x, {4, 1}, PadMode::wrap), 8, {3, 1, 2, 3, 1, 2, 3, 1});
  EXPECT_HOLDS(pad(x(slice(2, _)), 1, PadMode::reflect), 3, {3, 3, 3});
  EXPECT_HOLDS(pad(flip(counting({2, 2})), {{1, 0}, {0, 1}}, PadMode::constant, -inf), {3, 3},
               {-inf, -inf, -inf, 3, 2, -inf, 1, 0, -inf});
  EXPECT_HOLDS(pad(zeros(0), 1), 2, {0, 0});
  EXPECT_FAILS(ValueError, "is empty", pad(zeros(0), 1, PadMode::wrap));
  EXPECT_FAILS(ValueError, "padded by -1", pad(x, -1));
  EXPECT_FAILS(ValueError, "2 pairs", pad(x, {{1, 1}, {1, 1}}));
  EXPECT_FAILS(ValueError, "outside the range of uint8", pad(x, 1, PadMode::constant, -1));
}

TEST_P(Shapes, RollPadTileAndTakeFuseIntoTheirConsumer) {
  const Tensor x = counting({40, 50});
  const Tensor core = counting({38, 48});
  const Tensor rows = counting(40, int32);
  const Tensor y = roll(x, {1, 2}, {0, 1}) + pad(core, 1, PadMode::reflect) * take(x, rows, 0) -
                   tile(counting({20, 5}), {2, 10}) + pad(core, 1);
  const Stats cost = cost_of([&] { eval(y); });
  EXPECT_EQ(cost.launches, 1);
  EXPECT_EQ(cost.bytes_allocated, 40 * 50 * 4);
  EXPECT_HOLDS(y(0, 1), {}, {1999 + 48 * 1 - 1});
}

TEST_P(Shapes, RollAndPadKeepChannelsTogetherAndFuse) {
  const Tensor x = counting({3, 2});
  const Tensor weights = counting(2) + 1;
  eval(x, weights);
  const Tensor rolled = roll(x, 1, 0) * weights;
  const Tensor padded = pad(x, {{1, 0}, {0, 0}}, PadMode::constant, 9) * weights;
  EXPECT_EQ(cost_of([&] { eval(rolled); }).launches, 1);
  EXPECT_EQ(cost_of([&] { eval(padded); }).launches, 1);
  EXPECT_HOLDS(rolled, {3, 2}, {4, 10, 0, 2, 2, 6});
  EXPECT_HOLDS(padded, {4, 2}, {9, 18, 0, 2, 2, 6, 4, 10});
  EXPECT_HOLDS(pad(flip(x), {{4, 0}, {0, 0}}, PadMode::wrap), {7, 2},
               {1, 0, 5, 4, 3, 2, 1, 0, 5, 4, 3, 2, 1, 0});
}

TEST_P(Shapes, WindowsGridsAndOneHot) {
  EXPECT_HOLDS(sliding_window_view(counting(4) + 1, 3), {2, 3}, {1, 2, 3, 2, 3, 4});
  EXPECT_HOLDS(sliding_window_view(counting({3, 2}), 2, 0), {2, 2, 2}, {0, 2, 1, 3, 2, 4, 3, 5});
  EXPECT_FAILS(ValueError, "does not fit", sliding_window_view(counting(4), 5));
  EXPECT_HOLDS(meshgrid({counting(3), counting(2)}).at(1), {2, 3}, {0, 0, 0, 1, 1, 1});
  EXPECT_HOLDS(meshgrid({counting(3), counting(2)}, GridIndexing::ij).at(1), {3, 2},
               {0, 1, 0, 1, 0, 1});
  EXPECT_EQ(broadcast_arrays({counting({2, 1}), counting(3)}).at(1).shape(), Shape({2, 3}));
  EXPECT_HOLDS(one_hot(array({2, 0}, {.dtype = uint8}), 3), {2, 3}, {0, 0, 1, 1, 0, 0});
  EXPECT_FAILS(IndexError, "out of range", one_hot(array({3}), 3).to_vector<int>());
  EXPECT_FAILS(IndexError, "out of range", one_hot(array({-1}), 3).to_vector<int>());
}

TEST_P(Shapes, DiagonalsAndTriangles) {
  const Tensor x = counting({2, 3}) + 1;
  EXPECT_HOLDS(tril(x), {2, 3}, {1, 0, 0, 4, 5, 0});
  EXPECT_HOLDS(triu(x / 0, 1), {2, 3}, {0, inf, inf, 0, 0, inf});
  EXPECT_HOLDS(tril(x(0, slice(1, _)), -1), {2, 2}, {0, 0, 2, 0});
  EXPECT_HOLDS(diagonal(x, 1), 2, {2, 6});
  EXPECT_HOLDS(diagonal(x, INT64_MIN), 0, {});
  EXPECT_HOLDS(diagonal(counting({2, 2, 2}), 0, -1, 0), {2, 2}, {0, 5, 2, 7});
  EXPECT_HOLDS(diag(x, -1), 1, {4});
  EXPECT_HOLDS(diag(x(_, 0), 1), {3, 3}, {0, 1, 0, 0, 0, 4, 0, 0, 0});
  EXPECT_HOLDS(diagflat(x(_, slice(2, _)), -1), {3, 3}, {0, 0, 0, 3, 0, 0, 0, 6, 0});
  Tensor tall = zeros({4, 2});
  fill_diagonal(tall, array({7, 8}), true);
  EXPECT_HOLDS(tall, {4, 2}, {7, 0, 0, 8, 0, 0, 7, 0});
  fill_diagonal(tall, 1);
  EXPECT_HOLDS(tall, {4, 2}, {1, 0, 0, 1, 0, 0, 7, 0});
  EXPECT_FAILS(ValueError, "repeat axis", diagonal(x, 0, 1, -1));
  EXPECT_FAILS(ValueError, "neither", diag(zeros({1, 1, 1})));
}

}  // namespace
}  // namespace trine::test
