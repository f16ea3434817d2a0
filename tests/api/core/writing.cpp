// A tensor is a value: a write changes it alone, and costs what it writes.
#include <type_traits>
#include <utility>

#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(Writing);

// A write that would be lost, and an argument that could be misread, must not compile.
#define TRINE_COMPILES(...) \
  std::is_invocable_v<decltype([](auto& u) -> decltype((void)(__VA_ARGS__)) {}), Tensor&>
static_assert(TRINE_COMPILES(u.at(0) = u(1)));
static_assert(TRINE_COMPILES(u.at(0) += 1));
static_assert(TRINE_COMPILES(sum(u, {0, 1})));
static_assert(!TRINE_COMPILES(u(0) = u));
static_assert(!TRINE_COMPILES(u(0) += 1));
static_assert(!TRINE_COMPILES(u(0).at(1) = 0));
static_assert(!TRINE_COMPILES(u.at(0) = u.at(1)));
static_assert(!TRINE_COMPILES(std::as_const(u).at(0) = 0));
static_assert(!TRINE_COMPILES(sum(u, {})));
static_assert(!TRINE_COMPILES(sum(u, true)));
static_assert(!TRINE_COMPILES(max(u, 0.0)));
static_assert(TRINE_COMPILES(u.copy_to(std::declval<float*>(), {2})));
static_assert(TRINE_COMPILES(u.copy_to(std::declval<void*>(), float32, {2})));
static_assert(!TRINE_COMPILES(u.copy_to(std::declval<float*>(), u.size())));
static_assert(!TRINE_COMPILES(u.copy_to(std::declval<void*>(), float32, u.size())));
static_assert(TRINE_COMPILES(linspace(0, 1, u.size())));
static_assert(!TRINE_COMPILES(linspace(0, 1, u.size() * 0.1)));
static_assert(TRINE_COMPILES(eye(u.size()), tril(u, -1), topk(u, 2U), diff(u, 2), round(u, 1)));
static_assert(!TRINE_COMPILES(eye(u.size() * 0.5)));
static_assert(!TRINE_COMPILES(tril(u, 0.5)) && !TRINE_COMPILES(triu(u, 0.5)));
static_assert(!TRINE_COMPILES(diag(u, 0.5)) && !TRINE_COMPILES(diagflat(u, 0.5)));
static_assert(!TRINE_COMPILES(diagonal(u, 0.5)) && !TRINE_COMPILES(as_strided(u, 1, 1, 0.5)));
static_assert(!TRINE_COMPILES(topk(u, 0.5)) && !TRINE_COMPILES(one_hot(u, 0.5)));
static_assert(!TRINE_COMPILES(diff(u, 0.5)) && !TRINE_COMPILES(tensordot(u, u, 0.5)));
static_assert(TRINE_COMPILES(adopt(std::declval<float*>(), u.shape(), {})));
static_assert(!TRINE_COMPILES(adopt(std::declval<const float*>(), u.shape(), {})));
static_assert(!std::is_convertible_v<Tensor, bool>);

TEST_P(Writing, ThroughSlices) {
  Tensor u = zeros({3, 3}, {.dtype = int8});
  u.at(0, _) = counting(3) + 1.5;
  u.at(slice(1, _), slice(_, _, -2)) = array({{{7, 8}}});
  u.at(-1, 1) = -4.9;
  u.at(slice(2, 2)) = 99;
  EXPECT_HOLDS(u, {3, 3}, {1, 2, 3, 8, 0, 7, 8, -4, 7});
  EXPECT_EQ(u.dtype(), int8);
  u.at(ellipsis) = counting(3);
  EXPECT_HOLDS(u, {3, 3}, {0, 1, 2, 0, 1, 2, 0, 1, 2});
}

TEST_P(Writing, LeavesTheNeighboursOfEveryDtypeAlone) {
  for (const DType dtype : dtypes()) {
    Tensor u = array({1, 1, 1, 1, 1, 1, 1}, {.dtype = dtype});
    u.at(slice(1, 6, 2)) = 0;
    EXPECT_HOLDS(u, 7, {1, 0, 1, 0, 1, 0, 1}) << dtype;
  }
}

TEST_P(Writing, ThroughAMask) {
  Tensor u = counting(4) - 2;
  u.at(u < 0) = 9;
  u.at(u < 5) *= array({-3.0F});
  EXPECT_HOLDS(u, 4, {9, 9, 0, -3});
  u.at(u > 0) = counting(2);
  EXPECT_HOLDS(u, 4, {0, 1, 0, -3});
}

TEST_P(Writing, CompoundAssignment) {
  Tensor u = counting(3, int16);
  ((u += 5) *= counting(3, int32)) -= 1;
  EXPECT_HOLDS(u, 3, {-1, 5, 13});
  EXPECT_EQ(u.dtype(), int16);
  ((((u %= 8) <<= 2) |= 1) ^= 4) >>= 1;
  EXPECT_HOLDS(u &= 0xFE, 3, {12, 8, 8});
  u.at(0) += 1;
  u.at(1) -= u(0);
  u.at(2) *= 3;
  u.at(slice(1, _)) %= 7;
  u.at(0) <<= 1;
  u.at(0) >>= 2;
  u.at(1) |= 5;
  u.at(1) &= 6;
  u.at(2) ^= 1;
  EXPECT_HOLDS(u, 3, {6, 6, 2});
  Tensor v = counting(2);
  v /= 4;
  v.at(1) /= 2;
  EXPECT_HOLDS(v, 2, {0, 0.125});
}

TEST_P(Writing, AFailedWriteChangesNothing) {
  Tensor u = counting(3, int8);
  EXPECT_FAILS(TypeError, "a tensor of int8 cannot hold", u += 0.5);
  EXPECT_FAILS(TypeError, "cannot hold", u.at(0) /= 2);
  EXPECT_FAILS(ValueError, "(2, 3) does not broadcast to (3,)", u += counting({2, 3}, int8));
  EXPECT_FAILS(ValueError, "(3,) does not broadcast to (2,)", u.at(slice(1, _)) = u);
  EXPECT_FAILS(ValueError, "200 is outside the range of int8", u.at(0) = 200);
  EXPECT_FAILS(IndexError, "out of range", u.at(3) = 0);
  EXPECT_HOLDS(u, 3, {0, 1, 2});
}

TEST_P(Writing, NeverChangesAnotherTensorOrAnEarlierResult) {
  Tensor u = counting(4);
  const Tensor same = u;
  const Tensor tail = u(slice(2, _));
  const Tensor doubled = u * 2;
  u.at(3) = -1;
  const Tensor total = sum(u);
  u.at(0) = 100;
  EXPECT_HOLDS(u, 4, {100, 1, 2, -1});
  EXPECT_HOLDS(same, 4, {0, 1, 2, 3});
  EXPECT_HOLDS(tail, 2, {2, 3});
  EXPECT_HOLDS(doubled, 4, {0, 2, 4, 6});
  EXPECT_HOLDS(total, {}, {2});

  Tensor repeated = broadcast_to(counting(2), {2, 2});
  repeated.at(0, 0) = 5;
  EXPECT_HOLDS(repeated, {2, 2}, {5, 1, 0, 1});
}

TEST_P(Writing, AnOverlappingRightSideIsReadFirst) {
  Tensor u = counting(5);
  u.at(slice(1, _)) += u(slice(_, -1));
  EXPECT_HOLDS(u, 5, {0, 1, 3, 5, 7});
  u.at(slice(_, _, -1)) = u;
  EXPECT_HOLDS(u, 5, {7, 5, 3, 1, 0});
  Tensor m = counting({2, 2});
  m += permute_dims(m);
  EXPECT_HOLDS(m, {2, 2}, {0, 3, 3, 6});
}

TEST_P(Writing, CostsInProportionToWhatItWrites) {
  constexpr std::int64_t n = 256;
  Tensor p = counting({n, n});
  const Stats cost = cost_of([&] {
    p.at(0, _) = p(1, _);
    p.at(_, 0) = 2 * p(_, 1) - p(_, 2);
    p.at(5, slice(1, _)) += 1;
    const Tensor corner = sum(p(slice(_, 2), slice(_, 2)));  // Pending, and reads p.
    p.at(0, 0) = 0;
    EXPECT_HOLDS(corner, {}, {4 * n + 2});
  });
  EXPECT_LT(cost.bytes_allocated, 8 * n * 4);
}

TEST_P(Writing, AMovedFromTensorIsEmptyAndUsable) {
  Tensor u = counting(3);
  const Tensor v = std::move(u);
  EXPECT_HOLDS(u + 1, 0, {});  // NOLINT(bugprone-use-after-move)
  u = v;
  u = *&u;
  EXPECT_HOLDS(u, 3, {0, 1, 2});
}

}  // namespace
}  // namespace trine::test
