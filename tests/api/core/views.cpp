// Views and indexing. random_programs.cpp chains them at random.
#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Views);
TRINE_CORE_SUITE(Indexing);

TEST_P(Views, CostNothing) {
  const Tensor x = counting({2, 3, 4});
  const Stats cost = cost_of([&] {
    for (const Tensor& view :
         {reshape(x, {6, 4}), ravel(x), expand_dims(x, 0), permute_dims(x), swapaxes(x, 0, 1),
          moveaxis(x, 0, 2), matrix_transpose(x), flip(x), broadcast_to(x, {5, 2, 3, 4}),
          as_strided(x, 3, 7), contiguous(x), x(1, slice(_, _, -2))}) {
      eval(view);
      EXPECT_TRUE(shares_memory(view, x));
    }
  });
  EXPECT_EQ(cost.launches, 0);
  EXPECT_EQ(cost.bytes_allocated, 0);
}

TEST_P(Views, Reshape) {
  const Tensor x = counting({2, 3});
  EXPECT_HOLDS(reshape(x, {-1, 2}), {3, 2}, {0, 1, 2, 3, 4, 5});
  EXPECT_HOLDS(ravel(permute_dims(x)), 6, {0, 3, 1, 4, 2, 5});
  EXPECT_HOLDS(reshape(x(1, 2), {1, 1}), {1, 1}, {5});
  EXPECT_HOLDS(reshape(zeros({0, 3}), {3, 0, 2}), {3, 0, 2}, {});
  EXPECT_TRUE(shares_memory(reshape(x(_, slice(_, _, 2)), {2, 1, 2}), x));
  EXPECT_FAILS(ValueError, "reshape: 6 elements do not fill shape (4, -1)", reshape(x, {4, -1}));
  EXPECT_FAILS(ValueError, "more than one -1", reshape(x, {-1, -1}));
  EXPECT_FAILS(ValueError, "could be any extent", reshape(zeros(0), {0, -1}));
}

TEST_P(Views, AddingDroppingAndMovingAxes) {
  const Tensor x = counting({2, 1, 3, 1});
  EXPECT_EQ(squeeze(x).shape(), Shape({2, 3}));
  EXPECT_EQ(squeeze(x, -1).shape(), Shape({2, 1, 3}));
  EXPECT_EQ(expand_dims(x, {0, -2}).shape(), Shape({1, 2, 1, 3, 1, 1}));
  EXPECT_HOLDS(permute_dims(x, {2, 3, 0, 1}), {3, 1, 2, 1}, {0, 3, 1, 4, 2, 5});
  EXPECT_EQ(moveaxis(zeros({2, 3, 4, 5}), {0, 1}, {-1, 0}).shape(), Shape({3, 4, 5, 2}));
  EXPECT_EQ(swapaxes(x, 0, -2).shape(), Shape({3, 1, 2, 1}));
  EXPECT_FAILS(ValueError, "squeeze: axis 0 of (2, 1, 3, 1) has length 2", squeeze(x, 0));
  EXPECT_FAILS(ValueError, "axis 5 is out of range for 5 axes", expand_dims(x, 5));
  EXPECT_FAILS(ValueError, "repeat axis 0", permute_dims(x, {0, 1, 2, -4}));
  EXPECT_FAILS(ValueError, "do not list every axis", permute_dims(x, {1, 0}));
  EXPECT_FAILS(ValueError, "differ in length", moveaxis(x, {0, 1}, 2));
  EXPECT_FAILS(ValueError, "under 2 axes", matrix_transpose(ones(3)));
}

TEST_P(Views, FlipBroadcastAndStrides) {
  const Tensor x = counting({2, 3});
  EXPECT_HOLDS(flip(x + 1, 1), {2, 3}, {3, 2, 1, 6, 5, 4});
  EXPECT_HOLDS(broadcast_to(x(_, slice(2, _)), {2, 2}), {2, 2}, {2, 2, 5, 5});
  EXPECT_HOLDS(as_strided(x, {3, 2}, {1, 1}, 2), {3, 2}, {2, 3, 3, 4, 4, 5});
  EXPECT_HOLDS(as_strided(permute_dims(x), 2, -2, 3), 2, {4, 3});
  EXPECT_FAILS(ValueError, "(2, 3) does not broadcast to (3,)", broadcast_to(x, 3));
  EXPECT_FAILS(ValueError, "reaches elements 0 to 6", as_strided(x, 3, 3));
  EXPECT_FAILS(ValueError, "reaches elements -1", as_strided(x, 2, -1));
  EXPECT_FAILS(ValueError, "past any memory", as_strided(x, 3, INT64_MAX));
}

TEST_P(Views, AViewMayHaveMoreElementsThanMemory) {
  constexpr int n = 66000;
  const Tensor big = broadcast_to(arange(n, {.dtype = int32})(_, newaxis), {n, n});
  EXPECT_EQ(big.size(), std::int64_t{n} * n);
  EXPECT_HOLDS(big(slice(n - 2, _), slice(n - 2, _)) + 1, {2, 2}, {n - 1, n - 1, n, n});
}

TEST_P(Views, SharingIsExact) {
  const Tensor x = counting({4, 6});
  EXPECT_FALSE(shares_memory(x(_, slice(0, _, 2)), x(_, slice(1, _, 2))));
  EXPECT_TRUE(shares_memory(x(2), x(_, 5)));
  EXPECT_FALSE(shares_memory(x, copy(x)));
  EXPECT_FALSE(shares_memory(x, x + 0));
  EXPECT_FALSE(shares_memory(x, x(slice(1, 1))));
  EXPECT_TRUE(contiguous(permute_dims(x)).is_contiguous());
  EXPECT_EQ(copy(zeros({0, 2})).shape(), Shape({0, 2}));
}

TEST_P(Indexing, SlicesFollowPython) {
  const Tensor x = counting(6);
  EXPECT_HOLDS(x(slice(1, -1)), 4, {1, 2, 3, 4});
  EXPECT_HOLDS(x(slice(_, _, -2)), 3, {5, 3, 1});
  EXPECT_HOLDS(x(slice(-100, 100, 4)), 2, {0, 4});
  EXPECT_HOLDS(x(slice(100, -100, -5)), 2, {5, 0});
  EXPECT_HOLDS(x(slice(4, 2)), 0, {});
  EXPECT_HOLDS(x(slice(_, -1, -1)), 0, {});
  EXPECT_HOLDS(x(slice(INT64_MIN, UINT64_MAX, INT64_MAX)), 1, {0});
  EXPECT_HOLDS(x(slice(_, _, INT64_MIN)), 1, {5});
  EXPECT_HOLDS(zeros(0)(slice(_, _, -1)), 0, {});
}

TEST_P(Indexing, IntegersEllipsisAndNewAxes) {
  const Tensor x = counting({2, 3, 2});
  EXPECT_HOLDS(x(-1, 0, 1), {}, {7});
  EXPECT_HOLDS(x(ellipsis, 1), {2, 3}, {1, 3, 5, 7, 9, 11});
  EXPECT_HOLDS(x(1, newaxis, ellipsis, 2, _), {1, 2}, {10, 11});
  EXPECT_EQ(x().shape(), x.shape());
  EXPECT_FAILS(IndexError, "3 is out of range for axis 1 of shape (2, 3, 2)", x(0, 3));
  EXPECT_FAILS(IndexError, "-3 is out of range", x(-3));
  EXPECT_FAILS(IndexError, "out of range", x(SIZE_MAX));
  EXPECT_FAILS(IndexError, "4 indices are too many", x(0, 0, 0, 0));
  EXPECT_FAILS(IndexError, "one ellipsis", x(ellipsis, 0, ellipsis));
  EXPECT_FAILS(IndexError, "step", x(slice(_, _, 0)));
}

TEST_P(Indexing, ByTensor) {
  const Tensor x = counting({3, 2});
  EXPECT_HOLDS(x(x > 2), 3, {3, 4, 5});
  EXPECT_HOLDS(x(array({2, -3})), {2, 2}, {4, 5, 0, 1});
  EXPECT_FAILS(IndexError, "does not match", x(array({true, false})));
  EXPECT_FAILS(IndexError, "not float32", x(x));
  EXPECT_HOLDS(x(2, array({1})), 1, {5});
}

}  // namespace
}  // namespace trine::test
