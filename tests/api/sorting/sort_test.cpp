// sort, argsort and topk against std::stable_sort.
#include <algorithm>
#include <cstring>
#include <functional>
#include <random>

#include "reference.hpp"
#include "support/layouts.hpp"
#include "support/parallel.hpp"

namespace trine::test {
namespace {

TRINE_DEVICE_SUITE(Sorting);

std::string describe(const Tensor& x) {
  return (testing::Message() << x.dtype() << ' ' << x.shape(0) << " x " << x.shape(1)).GetString();
}

void check_sort(const Tensor& x, const Exacts& values, bool descending) {
  SCOPED_TRACE(describe(x) + (descending ? " descending" : ""));
  const std::int64_t length = x.shape(1);
  const Positions order =
      stable_order(values, length, length, descending ? Order::falling : Order::rising);
  const SortOptions options{.descending = descending, .stable = true};
  EXPECT_TRUE(are_positions(argsort(x, -1, options), order));
  EXPECT_TRUE(are_taken(sort(x, -1, options), x, length, order));
}

void check_top(const Tensor& x, const Exacts& values, const Positions& counts, bool largest) {
  const std::int64_t length = x.shape(1);
  const Positions all =
      stable_order(values, length, length, largest ? Order::largest_first : Order::rising);
  for (const std::int64_t k : counts) {
    SCOPED_TRACE(describe(x) + (largest ? " largest " : " smallest ") + std::to_string(k));
    Positions order;
    for (auto row = all.begin(); row != all.end(); row += length) {
      order.insert(order.end(), row, row + k);
    }
    const TopKResult top = topk(x, k, -1, {.largest = largest});
    EXPECT_EQ(top.values.shape(), Shape({x.shape(0), k}));
    EXPECT_TRUE(are_positions(top.indices, order));
    EXPECT_TRUE(are_taken(top.values, x, length, order));
  }
}

Exacts generate(std::int64_t count, const std::function<Real(std::int64_t)>& value_at) {
  Exacts values;
  for (std::int64_t i = 0; i < count; ++i) values.emplace_back(value_at(i));
  return values;
}

// Has the pool work within rows, whatever the machine.
class ManyThreads {
 public:
  ManyThreads() { set_thread_count(5); }
  ~ManyThreads() { set_thread_count(before_); }

 private:
  int before_ = thread_count();
};

TEST_P(Sorting, EveryDTypeInShortMiddlingAndLongRows) {
  const std::vector<DType> all = dtypes();
  check_in_parallel(all.size(), [&](std::size_t i) {
    for (const auto& [rows, length] : {std::pair{41, 13}, {9, 301}, {2, 5003}}) {
      const Exacts values = mixed_values(all[i], rows * length);
      const Tensor x = make_tensor(values, all[i], device(), {rows, length});
      for (const bool is_reversed : {false, true}) {
        check_sort(x, values, is_reversed);
        check_top(x, values, {length / 12}, is_reversed);
      }
    }
  });
}

// Lengths on both sides of each change of method, and of a tile's capacity on any device.
TEST_P(Sorting, EveryKindOfShape) {
  const std::vector<std::pair<int, int>> shapes{
      {1, 1},    {700, 1},  {20'001, 2}, {3001, 7}, {300, 64}, {300, 65},  {3, 256},  {257, 100},
      {20, 257}, {5, 1152}, {3, 2304},   {3, 2305}, {2, 4352}, {21, 4353}, {2, 8704}, {1, 70'001}};
  check_in_parallel(shapes.size(), [&](std::size_t i) {
    const auto [rows, length] = shapes[i];
    const Exacts values = mixed_values(float32, rows * length, i);
    const Tensor x = make_tensor(values, float32, device(), {rows, length});
    check_sort(x, values, i % 2 == 0);
    check_top(x, values, {1, (length + 2) / 3, length / 2 + 1, length}, i % 2 == 1);
  });
}

TEST_P(Sorting, AMillionShortRows) {
  constexpr std::int64_t rows = (1 << 20) + 3;
  std::vector<std::int32_t> values(3 * rows);
  std::ranges::generate(values, std::mt19937(0));
  const Tensor x = array(std::span(values), {rows, 3}, {.device = device()});
  for (auto row = values.begin(); row != values.end(); row += 3) std::sort(row, row + 3);
  EXPECT_TRUE(sort(x).to_vector<std::int32_t>() == values);
}

TEST_P(Sorting, LongRowsWithAPattern) {
  const ManyThreads threads;
  constexpr std::int64_t length = 70'000;
  const std::vector<std::function<Real(std::int64_t)>> patterns{
      [](std::int64_t /*i*/) { return 7; },
      [](std::int64_t i) { return i; },
      [](std::int64_t i) { return -i; },
      [](std::int64_t i) { return i % 64; },
      [](std::int64_t i) { return i % 1000 == 0 ? i : 0; },
      [](std::int64_t i) { return i % 10 == 0 ? -i : INT32_MAX; }};
  for (const auto& pattern : patterns) {
    const Exacts values = generate(length, pattern);
    const Tensor x = make_tensor(values, int32, device(), {1, length});
    check_sort(x, values, false);
    check_top(x, values, {3, 9000}, true);
  }
}

// Keys that agree in all the bits that fit beside a position, in runs both short and long.
TEST_P(Sorting, WideKeysThatDifferOnlyInTheirLastBits) {
  const ManyThreads threads;
  constexpr std::int64_t length = 80'000;
  std::mt19937 random(0);
  Exacts values = generate(length, [&](std::int64_t i) {
    return Real(i % 2 == 0 ? 0 : random() % 8000) * 0x1p50L + random() % 50 - 25;
  });
  for (const DType dtype : {int64, complex64, complex128}) {
    if (!supports(device(), dtype)) continue;
    for (Exact& value : values) {
      if (is_complex(dtype)) value = round_to({value.real(), Real(random() % 999)}, complex64);
    }
    const Tensor x = make_tensor(values, dtype, device(), {1, length});
    check_sort(x, values, false);
    check_top(x, values, {500}, false);
  }
}

TEST_P(Sorting, AnUnstableSortKeepsEveryBitPattern) {
  const ManyThreads threads;
  std::vector<std::uint16_t> patterns(1 << 16);
  for (std::size_t i = 0; i < patterns.size(); ++i) patterns[i] = i * 40'503;
  const Tensor x = from_bytes(std::as_bytes(std::span(patterns)), float16).to(device());
  for (const Order order : {Order::rising, Order::falling}) {
    const Tensor sorted = sort(x, 0, {.descending = order == Order::falling});
    EXPECT_TRUE(std::ranges::is_sorted(values_of(sorted),
                                       [&](Exact a, Exact b) { return goes_before(a, b, order); }));
    std::memcpy(patterns.data(), sorted.bytes().data(), 2 * patterns.size());
    std::ranges::sort(patterns);
    EXPECT_EQ(std::ranges::adjacent_find(patterns), patterns.end());
  }
}

TEST_P(Sorting, AnyLayoutAndAxis) {
  for (const DType dtype : {uint8, float32}) {
    const Exacts values = mixed_values(dtype, 6 * 35);
    const Positions order = stable_order(values, 35, 35, Order::rising);
    for (const Layout layout : all_layouts) {
      SCOPED_TRACE(name(layout));
      const Tensor x = make_matrix(values, dtype, device(), 35, layout);
      check_sort(x, values, true);
      check_top(x, values, {4}, true);
      const Tensor cube = permute_dims(reshape(x, {2, 3, 35}), {0, 2, 1});
      EXPECT_EQ(sort(cube, 1).shape(), cube.shape());
      EXPECT_EQ(topk(cube, 4, 1).indices.shape(), Shape({2, 4, 3}));
      EXPECT_TRUE(are_positions(swapaxes(argsort(cube, -2, {.stable = true}), 1, 2), order));
      EXPECT_TRUE(are_positions(argsort(x, std::nullopt, {.stable = true}),
                                stable_order(values, 210, 210, Order::rising)));
    }
  }
}

TEST_P(Sorting, LeavesItsInputAlone) {
  const Tensor x = make_tensor({3, 1, 2}, float32, device());
  EXPECT_TRUE(are_values(sort(broadcast_to(x * 2, {2, 3})), {2, 4, 6, 2, 4, 6}));
  EXPECT_TRUE(are_values(sort(x), {1, 2, 3}));
  EXPECT_TRUE(are_values(x, {3, 1, 2}));
}

TEST_P(Sorting, SpecialValuesGoWhereNumPyPutsThem) {
  const Real nan = not_a_number;
  const Tensor x = make_tensor({8, nan, -1, inf, 4, -nan, -6}, float32, device());
  EXPECT_TRUE(are_values(sort(x), {-6, -1, 4, 8, inf, nan, nan}));
  EXPECT_TRUE(are_values(sort(x, 0, {.descending = true}), {inf, 8, 4, -1, -6, nan, nan}));
  EXPECT_TRUE(are_positions(topk(x, 3).indices, {1, 5, 3}));
  const Tensor ends = make_tensor({inf, 2, -inf, 0x1p127L, inf}, float32, device());
  EXPECT_TRUE(are_positions(argsort(ends, 0, {.stable = true}), {2, 1, 3, 0, 4}));
  const Tensor zeros = make_tensor({0.0L, -0.0L, 1, 0.0L, -0.0L}, float32, device());
  EXPECT_TRUE(are_taken(sort(zeros, 0, {.stable = true}), zeros, 5, {0, 1, 3, 4, 2}));
  EXPECT_TRUE(are_positions(argsort(zeros, 0, {true, true}), {2, 0, 1, 3, 4}));
  const Tensor z = make_tensor(
      {{nan, nan}, {1, nan}, {2, nan}, {nan, 1}, {nan, 2}, {1, 1}, {1, 2}, 2}, complex64, device());
  EXPECT_TRUE(are_positions(argsort(z), {5, 6, 7, 1, 2, 3, 4, 0}));
  EXPECT_TRUE(are_positions(argsort(z, 0, {.descending = true}), {7, 6, 5, 2, 1, 4, 3, 0}));
}

TEST_P(Sorting, EmptyAndZeroDimensional) {
  const Tensor none = zeros({4, 0}, {float32, device()});
  for (const int axis : {0, 1}) {
    EXPECT_EQ(cumulative_sum(sort(none, axis), axis).shape(), none.shape());
    EXPECT_EQ(argsort(none, axis).shape(), none.shape());
  }
  EXPECT_TRUE(are_positions(argsort(none, std::nullopt), {}));
  EXPECT_EQ(topk(none, 2, 0).values.shape(), Shape({2, 0}));
  EXPECT_EQ(topk(ones({4, 3}, {float32, device()}), 0).indices.shape(), none.shape());
  const Tensor one = make_tensor({5}, float32, device(), {});
  EXPECT_TRUE(are_values(sort(one, std::nullopt), {5}));
  EXPECT_TRUE(are_positions(argsort(one), {0}));
  EXPECT_THROW(sort(one), ValueError);
}

TEST_P(Sorting, RefusesABadAxisOrCount) {
  const Tensor x = ones({2, 3}, {float32, device()});
  EXPECT_THROW(sort(x, 2), ValueError);
  EXPECT_THROW(argsort(x, -3), ValueError);
  EXPECT_THROW(topk(x, 1, 2), ValueError);
  EXPECT_FAILS(ValueError, "topk: k is 4, but axis 1 of shape (2, 3) has 3", topk(x, 4));
  EXPECT_THROW(topk(x, -1), ValueError);
}

}  // namespace
}  // namespace trine::test
