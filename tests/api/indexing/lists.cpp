// Index lists with tensors, written out. The expected values are NumPy's.
#include <array>
#include <type_traits>

#include "api/indexing/ints.hpp"
#include "support/checks.hpp"

namespace trine::test {
namespace {

TRINE_CORE_SUITE(ReadingByList);
TRINE_CORE_SUITE(WritingByList);

// These could be taken for one index on each axis.
static_assert(!std::is_constructible_v<Index, Shape>);
static_assert(!std::is_constructible_v<Index, std::array<int, 2>>);
static_assert(!std::is_constructible_v<Index, std::vector<double>>);
static_assert(!std::is_constructible_v<Index, bool>);

TEST_P(ReadingByList, ArraysBroadcastTogether) {
  const Tensor x = counting({3, 4});
  EXPECT_HOLDS(x(ints({0, -1}), ints({1, -2})), 2, {1, 10});
  EXPECT_HOLDS(x(ints({{0}, {2}}), std::vector{3, 0}), {2, 2}, {3, 0, 11, 8});
  EXPECT_HOLDS(x(_, std::vector<std::size_t>{2}), {3, 1}, {2, 6, 10});
  EXPECT_HOLDS(x(ints(1), slice(_, _, -2)), 2, {7, 5});
  EXPECT_HOLDS(x(std::vector<int>(), _), {0, 4}, {});
  EXPECT_HOLDS(broadcast_to(x(0), {2, 4})(ints({1, 0}), ints({3, 2})), 2, {3, 2});
  EXPECT_HOLDS(broadcast_to(x(1, 1), {2, 4})(ints({1, 0}), ints({3, 2})), 2, {5, 5});
}

TEST_P(ReadingByList, SeparatedArraysComeFirst) {
  const Tensor x = zeros({2, 3, 4, 5});
  const Tensor i = zeros({6, 7}, {.dtype = int32});
  EXPECT_EQ(x(_, i, i).shape(), Shape({2, 6, 7, 5}));
  EXPECT_EQ(x(_, i, _, i).shape(), Shape({6, 7, 2, 4}));
  EXPECT_EQ(x(_, 0, i).shape(), Shape({2, 6, 7, 5}));
  EXPECT_EQ(x(0, _, i).shape(), Shape({6, 7, 3, 5}));
  EXPECT_EQ(x(_, i, newaxis, i).shape(), Shape({6, 7, 2, 1, 5}));
  EXPECT_EQ(x(_, i, ellipsis, i, _).shape(), Shape({6, 7, 2, 5}));
  EXPECT_EQ(x(newaxis, ellipsis, i).shape(), Shape({1, 2, 3, 4, 6, 7}));
}

TEST_P(ReadingByList, Masks) {
  const Tensor x = counting({2, 2, 2});
  const Tensor mask = array({{false, true}, {true, false}});
  EXPECT_HOLDS(x(mask), {2, 2}, {2, 3, 4, 5});
  EXPECT_HOLDS(x(_, mask), {2, 2}, {1, 2, 5, 6});
  EXPECT_HOLDS(permute_dims(x)(mask, 1), 2, {6, 5});
  EXPECT_HOLDS(x(mask, ints({1, 0})), 2, {3, 4});
  EXPECT_HOLDS(x(1, 1, std::vector{false, true}), 1, {7});
  EXPECT_HOLDS(x(0, 0, array(true)), {1, 2}, {0, 1});
  EXPECT_HOLDS(x(array(false)), {0, 2, 2, 2}, {});
  EXPECT_HOLDS(x(0, 1)(array(true)), {1, 2}, {2, 3});
  EXPECT_HOLDS(x(1, 1, 1)(array(true)), 1, {7});
  EXPECT_HOLDS(x(1, 1, 1)(array(false)), 0, {});
  EXPECT_HOLDS(zeros({0, 3})(zeros(0, {.dtype = bool_})), {0, 3}, {});
}

TEST_P(ReadingByList, FusesAndDoesNotWait) {
  const Tensor x = counting({3, 4});
  const Tensor rows = ints({2, 0, -2});
  const Tensor columns = ints({1, -1, 0});
  Tensor y;
  const Stats cost = cost_of([&] {
    y = 2 * x(rows, columns) + x(rows, 0);
    eval(y);
  });
  EXPECT_EQ(cost.launches, 1);
  EXPECT_EQ(cost.transfers_to_host, 0);
  EXPECT_HOLDS(y, 3, {26, 6, 12});
}

TEST_P(ReadingByList, AMalformedListThrowsAtTheCall) {
  const Tensor x = counting({2, 3});
  const Tensor i = ints({0, 1});
  EXPECT_FAILS(IndexError, "3 indices are too many", x(i, x > 0));
  EXPECT_FAILS(IndexError, "(2,) and (3,) do not broadcast", x(i, ints({0, 1, 2})));
  EXPECT_FAILS(IndexError, "does not match shape (2, 3) from axis 1", x(_, i > 0));
  EXPECT_FAILS(IndexError, "one ellipsis", x(ellipsis, i, ellipsis));
  EXPECT_FAILS(IndexError, "3 is out of range for axis 1", x(i, 3));
  EXPECT_FAILS(IndexError, "-4 is out of range for axis 1", x(0, std::vector{0, -4}));
  EXPECT_FAILS(IndexError, "out of range", x(std::vector{SIZE_MAX}));
  EXPECT_FAILS(IndexError, "axis 1 of shape (2, 0) is empty", zeros({2, 0})(_, i));
  if (!device().is_cpu()) {
    EXPECT_FAILS(ValueError, "different devices", x(i.to(Device())));
  }
}

TEST_P(ReadingByList, AnIndexPastItsOwnAxisThrowsByTheNextRead) {
  const Tensor x = counting({2, 3});
  // The first three would land on other elements of x.
  for (const int column : {3, -4, -6, INT32_MAX, INT32_MIN}) {
    EXPECT_FAILS(IndexError, "out of range", x(ints({0, 1}), ints({column, column})).bytes());
  }
  if (has_64_bits()) {
    EXPECT_FAILS(IndexError, "out of range", x(ints({0}), array({1L << 32})).bytes());
  }
  EXPECT_FAILS(IndexError, "out of range", x(ints({2}), slice(0, 0)), synchronize(device()));
  EXPECT_HOLDS(x(ints({9}), std::vector<int>()), 0, {});
  EXPECT_HOLDS(x(ints({0, 1}), ints({2, -3})), 2, {2, 3});
}

TEST_P(WritingByList, TheLastValueStays) {
  Tensor u = zeros({3, 2}, {.dtype = float32});
  u.at(ints({2, 0, -1})) = counting({3, 2});
  EXPECT_HOLDS(u, {3, 2}, {2, 3, 0, 0, 4, 5});
  u.at(ints({{1}, {1}}), std::vector{0, 1, 0}) = counting({2, 3});
  EXPECT_HOLDS(u, {3, 2}, {2, 3, 5, 4, 4, 5});
  u.at(_, broadcast_to(ints(1), 3)) = array({7, 8, 9});
  EXPECT_HOLDS(u, {3, 2}, {2, 9, 5, 9, 4, 9});
}

TEST_P(WritingByList, CompoundAssignmentCountsARepeatOnce) {
  Tensor u = counting(4, int32);
  u.at(ints({1, 1, 3})) += 10;
  u.at(std::vector{0, 0}) -= ints({5, 6});
  u.at(u > 10) *= ints({2, 3});
  EXPECT_HOLDS(u, 4, {-6, 22, 2, 39});
  EXPECT_FAILS(TypeError, "cannot hold", u.at(ints({0})) /= 2);
  EXPECT_FAILS(TypeError, "cannot hold", u.at(u > 0) += 0.5);
}

TEST_P(WritingByList, ThroughMasks) {
  Tensor u = counting({3, 2});
  const Tensor rows = array({true, false, true});
  u.at(rows) = array({8, 9});
  EXPECT_HOLDS(u, {3, 2}, {8, 9, 2, 3, 8, 9});
  u.at(u > 3) = counting(4);
  u.at(rows, 1) += 10;
  u.at(slice(_, _, -2), array({true, false})) = -1;
  u.at(array(false)) = 99;
  u.at(1, array(true)) = array({6, 7});
  EXPECT_HOLDS(u, {3, 2}, {-1, 11, 6, 7, -1, 13});
  Tensor single = array(1.0F);
  single.at(single > 0) = 5;
  EXPECT_HOLDS(single, {}, {5});
}

TEST_P(WritingByList, OneValueThroughAMaskFuses) {
  Tensor u = counting({3, 2});
  const Tensor rows = array({true, false, true});
  const Stats cost = cost_of([&] {
    u.at(u > 4) = 0;
    u.at(rows) += 10;
    eval(u);
  });
  EXPECT_EQ(cost.launches, 1);
  EXPECT_EQ(cost.transfers_to_host, 0);
  EXPECT_HOLDS(u, {3, 2}, {10, 11, 2, 3, 14, 10});
}

TEST_P(WritingByList, EveryDtypeKeepsItsBitsAndItsNeighbours) {
  const Tensor places = ints({5, 1, 5, 2});
  for (const DType dtype : dtypes()) {
    const std::size_t size = itemsize(dtype);
    std::vector<std::byte> bytes(11 * size);
    for (std::size_t i = 0; i < bytes.size(); ++i) {
      bytes[i] = static_cast<std::byte>(dtype == bool_ ? i / 2 % 2 : 255 - i);
    }
    Tensor u = from_bytes(std::span(bytes).first(7 * size), dtype);
    u.at(places) = from_bytes(std::span(bytes).last(4 * size), dtype);
    for (const auto& [to, from] : {std::pair(1U, 8U), std::pair(5U, 9U), std::pair(2U, 10U)}) {
      std::copy_n(&bytes[from * size], size, &bytes[to * size]);
    }
    bytes.resize(7 * size);
    EXPECT_EQ(u.bytes(), bytes) << dtype;
  }
}

TEST_P(WritingByList, OneNarrowValueAtManyRepeats) {
  Tensor u = zeros(4, {.dtype = uint8});
  u.at(arange(4000, {.dtype = int32}) % 2) = 7;
  EXPECT_HOLDS(u, 4, {7, 7, 0, 0});
}

TEST_P(WritingByList, ReadsItsOperandsFirstAndChangesNoOtherTensor) {
  Tensor u = ints({2, 0, 1, 3});
  const Tensor before = u;
  u.at(u) = u(slice(_, _, -1));
  EXPECT_HOLDS(u, 4, {1, 0, 3, 2});
  const Tensor picked = u(ints({0, 1}));
  u.at(ints({1, 0})) = u(ints({0, 1}));
  EXPECT_HOLDS(u, 4, {0, 1, 3, 2});
  EXPECT_HOLDS(picked, 2, {1, 0});
  EXPECT_HOLDS(before, 4, {2, 0, 1, 3});
  Tensor repeated = broadcast_to(counting(2), {2, 2});
  repeated.at(ints({0}), ints({0})) = 5;
  EXPECT_HOLDS(repeated, {2, 2}, {5, 1, 0, 1});
}

TEST_P(WritingByList, CostsWhatItWritesAndDoesNotWait) {
  constexpr std::int64_t n = 512;
  Tensor p = counting({n, n}, int32);
  const Tensor rows = ints({3, 9, 3});
  const Stats cost = cost_of([&] {
    p.at(rows) = p(rows + 1);
    p.at(_, rows) += 1;
    p.at(rows, rows) = rows;
    p.at(p(0, 2), 0) = -1;
  });
  EXPECT_LT(cost.bytes_allocated, 12 * n * 4);
  EXPECT_EQ(cost.transfers_to_host, 0);
  EXPECT_HOLDS(p(ints({3, 3, 3, 2}), ints({0, 9, 3, 0})), 4, {4 * n, 4 * n + 10, 3, -1});
}

TEST_P(WritingByList, ABadIndexWritesNothing) {
  Tensor u = counting({2, 3});
  const Tensor last_is_bad = floor_divide(counting(5001, int32), 2500);
  const auto finish = [] { synchronize(device()); };
  EXPECT_FAILS(IndexError, "out of range", u.at(last_is_bad) = 9, finish());
  EXPECT_FAILS(IndexError, "out of range", u.at(ints({0, 0}), ints({0, 3})) = counting(2) + 9,
               finish());
  EXPECT_FAILS(IndexError, "out of range", u.at(_, ints({1, -4})) += 1, finish());
  EXPECT_FAILS(IndexError, "out of range", u.at(ints({2}), slice(0, 0)) = 9, finish());
  EXPECT_FAILS(ValueError, "(3,) does not broadcast to (2,)", u.at(ints({0, 1}), 0) = counting(3));
  EXPECT_FAILS(ValueError, "(2,) does not broadcast to (5,)", u.at(u > 0) = counting(2));
  EXPECT_HOLDS(u, {2, 3}, {0, 1, 2, 3, 4, 5});
}

}  // namespace
}  // namespace trine::test
