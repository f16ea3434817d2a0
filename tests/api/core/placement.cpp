// Reading and writing a view through its placement in a base.
#include "support/checks.hpp"
#include "trine/binding.hpp"

namespace trine::test {
namespace {

using binding::edit_strided, binding::locate, binding::Placement;

TRINE_CORE_SUITE(Placing);

TEST_P(Placing, LocatesViewsAndNothingElse) {
  const Tensor base = counting({5, 3, 4})(slice(1, 3));
  EXPECT_EQ(locate(base(1, slice(_, _, -1), 2), base), (Placement{3, -4, 22}));
  EXPECT_EQ(locate(permute_dims(base), base), (Placement{{4, 3, 2}, {1, 4, 12}, 0}));
  EXPECT_FALSE(locate(base + 1, base));
  EXPECT_FALSE(locate(base(slice(0, 0)), base));
  EXPECT_FALSE(locate(base, base(0)));
  EXPECT_FAILS(ValueError, "contiguous", locate(base, permute_dims(base)));
}

TEST_P(Placing, WholeViewsOfPendingResultsFuse) {
  Tensor x = counting({2, 3});
  const Stats cost = cost_of([&] {
    x = as_strided(x * 2, {3, 1, 2}, {1, 7, 3}) + 1;
    edit_strided(x, {{2, 3}, {1, 2}}, [](Tensor& part) { part *= 10; });
  });
  EXPECT_EQ(cost.launches, 0);
  EXPECT_HOLDS(x, {3, 1, 2}, {10, 70, 30, 90, 50, 110});
}

TEST_P(Placing, EditsReachTheBaseAndNoOtherTensor) {
  Tensor x = counting({2, 3});
  const Tensor before = x;
  const Placement column{2, -3, 4};
  edit_strided(x, column, [](Tensor& part) { part.at(0) = -1; });
  EXPECT_HOLDS(x, {2, 3}, {0, 1, 2, 3, -1, 5});
  const Tensor doubled = x * 2;
  edit_strided(x, column, [](Tensor& part) { part += flip(part) * 10; });
  EXPECT_HOLDS(x, {2, 3}, {0, -9, 2, 3, 9, 5});
  edit_strided(x, column, [](Tensor& part) { part = flip(part); });
  edit_strided(x, {{3, 2}, {1, 3}}, [](Tensor& part) { part.at(2, 0) = 7; });
  EXPECT_HOLDS(x, {2, 3}, {0, 9, 7, 3, -9, 5});
  EXPECT_HOLDS(before, {2, 3}, {0, 1, 2, 3, 4, 5});
  EXPECT_HOLDS(doubled, {2, 3}, {0, 2, 4, 6, -2, 10});
}

TEST_P(Placing, EditsCostWhatTheyWrite) {
  Tensor x = counting({256, 256});
  const Stats cost = cost_of([&] {
    edit_strided(x, {{255, 256}, {256, 1}, 256}, [](Tensor& part) { part.at(0, 0) = -1; });
    edit_strided(x, {{256, 256}, {1, 256}}, [](Tensor& part) { part.at(1, 1) = -2; });
    edit_strided(x, {256, 1, 512}, [](Tensor& part) { part.at(_) = -3; });
  });
  EXPECT_LT(cost.bytes_allocated, 1024);
  EXPECT_HOLDS(x(slice(0, 3), slice(0, 2)), {3, 2}, {0, 1, -1, -2, -3, -3});
}

TEST_P(Placing, RefusesBadPartsAndSurvivesAThrowingEdit) {
  Tensor x = counting(4);
  const auto clear = [](Tensor& part) { part.at(_) = 0; };
  EXPECT_FAILS(ValueError, "reaches", edit_strided(x, {2, 2, 2}, clear));
  EXPECT_FAILS(ValueError, "share a place", edit_strided(x, {2, 0}, clear));
  EXPECT_FAILS(ValueError, "must stay", edit_strided(x, {2, 2}, [](Tensor& part) { part = {}; }));
  for (const Placement& part : {Placement{2, 2}, Placement{{2, 2}, {1, 2}}}) {
    EXPECT_FAILS(IndexError, "range", edit_strided(x, part, [](Tensor& t) { t.at(9) = 0; }));
  }
  EXPECT_HOLDS(x, 4, {0, 1, 2, 3});
}

}  // namespace
}  // namespace trine::test
