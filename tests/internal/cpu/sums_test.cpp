// Weighted sums, sums of products and ragged rows, against plain loops.
#include <gtest/gtest.h>

#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <random>
#include <string>
#include <utility>
#include <vector>

#include "support/thread_count.hpp"
#include "trine/trine.hpp"

namespace trine {
namespace {

// A matrix three times over: fused, evaluated op by op, and worked out on the host.
template <class T>
struct Thrice {
  Tensor fused;
  Tensor stepwise;
  std::vector<T> values;
};

template <class T>
testing::AssertionResult has_values(const Tensor& tensor, const std::vector<T>& expected) {
  const std::vector<T> actual = tensor.to_vector<T>();
  if (actual.size() != expected.size()) return testing::AssertionFailure() << "the sizes differ";
  for (std::size_t i = 0; i < actual.size(); ++i) {
    const T a = actual[i];
    const T b = expected[i];
    if (std::isnan(a) ? !std::isnan(b) : a != b || std::signbit(a) != std::signbit(b))
      return testing::AssertionFailure() << a << " is not " << b << " at " << i;
  }
  return testing::AssertionSuccess();
}

template <class T>
class RandomMatrices {
 public:
  RandomMatrices(std::int64_t rows, std::int64_t columns, unsigned seed)
      : rows_(rows), columns_(columns), engine_(seed) {}

  unsigned below(unsigned count) { return engine_() % count; }

  // Numbers whose sums round, or in some sets mostly zeros, and a few special ones.
  T any_number() {
    using Range = std::numeric_limits<T>;
    constexpr std::array specials{Range::quiet_NaN(), Range::infinity(), Range::denorm_min(),
                                  Range::max()};
    const T sign = below(2) == 0 ? 1 : -1;
    if (below(100) == 0) return sign * specials[below(specials.size())];
    return sign *
           (has_many_zeros_ ? static_cast<T>(below(4) == 0) : static_cast<T>(below(1000)) / 7);
  }
  T whole_number() { return static_cast<T>(below(9)) - 4; }

  // Packed, with gaps between its rows or its columns, transposed, or broadcast.
  Thrice<T> view(T (RandomMatrices::*number)()) {
    const std::array<Strides, 9> layouts{{{columns_, 1},
                                          {columns_, 1},
                                          {columns_ + 2, 1},
                                          {columns_ + 5, 1},
                                          {2 * columns_, 2},
                                          {1, rows_},
                                          {0, 1},
                                          {1, 0},
                                          {0, 0}}};
    const Strides& strides = layouts[below(layouts.size())];
    std::vector<T> memory(2 + (rows_ - 1) * strides[0] + (columns_ - 1) * strides[1]);
    for (T& value : memory) value = (this->*number)();
    const Tensor tensor = as_strided(array(memory), {rows_, columns_}, strides, 1);
    Thrice<T> matrix{tensor, tensor, {}};
    for (std::int64_t i = 0; i < rows_ * columns_; ++i)
      matrix.values.push_back(memory[1 + i / columns_ * strides[0] + i % columns_ * strides[1]]);
    return matrix;
  }

  Thrice<T> perhaps_scaled(Thrice<T> x) {
    if (below(2) == 0) return x;
    const T weight = any_number();
    for (T& value : x.values) value *= weight;
    Thrice<T> scaled{below(2) == 0 ? x.fused * weight : weight * x.fused, x.stepwise * weight,
                     x.values};
    eval(scaled.stepwise);
    return scaled;
  }

  template <class Op>
  static Thrice<T> combine(const Thrice<T>& a, const Thrice<T>& b, Op op) {
    Thrice<T> both{op(a.fused, b.fused), op(a.stepwise, b.stepwise), a.values};
    eval(both.stepwise);
    for (std::size_t i = 0; i < a.values.size(); ++i) both.values[i] = op(a.values[i], b.values[i]);
    return both;
  }

  Thrice<T> add_or_subtract(const Thrice<T>& a, const Thrice<T>& b) {
    const unsigned kind = below(8);
    if (kind < 2) return kind == 0 ? combine(b, a, std::minus()) : combine(b, a, std::plus());
    return kind < 4 ? combine(a, b, std::minus()) : combine(a, b, std::plus());
  }

  Thrice<T> sum_of(unsigned terms, bool is_plain) {
    Thrice<T> total = view(&RandomMatrices::any_number);
    for (unsigned term = 1; term < terms; ++term) {
      const Thrice<T> next = view(&RandomMatrices::any_number);
      total = is_plain && term + 1 < terms ? combine(total, next, std::plus())
                                           : add_or_subtract(total, perhaps_scaled(next));
    }
    return total;
  }

 private:
  std::int64_t rows_;
  std::int64_t columns_;
  std::mt19937 engine_;
  bool has_many_zeros_ = below(3) == 0;
};

template <class T>
void check_weighted_sums() {
  constexpr std::array<std::array<std::int64_t, 2>, 7> shapes{
      {{1, 5}, {1, 4500}, {300, 3}, {9, 33}, {18, 129}, {20, 128}, {2, 1100}}};
  for (unsigned seed = 0; seed < 330; ++seed) {
    const auto [rows, columns] = shapes[seed % shapes.size()];
    RandomMatrices<T> random(rows, columns, seed);
    Thrice<T> result = random.perhaps_scaled(random.sum_of(2 + seed % 11, seed % 2 == 0));
    if (seed % 3 != 0) result = random.add_or_subtract(result, random.sum_of(seed % 3, false));
    ASSERT_TRUE(has_values(result.fused, result.values)) << "seed " << seed;
    ASSERT_TRUE(has_values(result.stepwise, result.values)) << "seed " << seed;
  }
}

TEST(CpuSums, OfFloatsRoundAfterEachStep) { check_weighted_sums<float>(); }
TEST(CpuSums, OfDoublesRoundAfterEachStep) { check_weighted_sums<double>(); }

// Columns that are stored together are the fields of a record, and here each is a sum.
TEST(CpuSums, FillEveryFieldOfARecord) {
  constexpr std::int64_t rows = 3000;
  for (const std::int64_t fields : {2, 3, 4}) {
    const Tensor x = reshape(arange(rows * fields, {.dtype = float64}), {rows, fields});
    const Tensor down = arange(rows, {.dtype = float64});
    eval(x, down);
    std::vector<Tensor> columns;
    columns.reserve(fields);
    for (std::int64_t field = 0; field < fields; ++field)
      columns.push_back(x(_, field) + 2 * down - 3 * x(_, 0) + x(_, 1));
    const Tensor records = stack(std::exchange(columns, {}), 1);
    std::vector<double> expected;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t field = 0; field < fields; ++field)
        expected.push_back(static_cast<double>((2 - fields) * row + field + 1));
    }
    EXPECT_TRUE(has_values(records, expected)) << fields;
  }
}

// Of whole numbers, so that the order does not matter. One NaN must reach its own sums alone.
template <class T>
void check_sums_of_products() {
  constexpr std::array<std::array<std::int64_t, 2>, 7> shapes{
      {{1, 9001}, {700, 7}, {130, 32}, {75, 100}, {100, 75}, {3, 4099}, {40, 256}}};
  const test::ThreadCount threads(3);
  for (unsigned seed = 0; seed < 140; ++seed) {
    const auto [rows, columns] = shapes[seed % shapes.size()];
    RandomMatrices<T> random(rows, columns, seed);
    Thrice<T> a = random.view(&RandomMatrices<T>::whole_number);
    if (seed % 4 == 0) {
      a.values[random.below(a.values.size())] = std::numeric_limits<T>::quiet_NaN();
      a.fused = reshape(array(a.values), {rows, columns});
    }
    const Thrice<T> b = seed % 5 == 0 ? a : random.view(&RandomMatrices<T>::whole_number);
    std::vector<T> across(rows);
    std::vector<T> down(columns);
    std::vector<T> all(1);
    for (std::int64_t i = 0; i < rows * columns; ++i) {
      for (T* total : {&across[i / columns], &down[i % columns], all.data()})
        *total += a.values[i] * b.values[i];
    }
    const auto product = [&] { return seed % 10 == 0 ? square(a.fused) : a.fused * b.fused; };
    ASSERT_TRUE(has_values(sum(product(), 1) + 0, across)) << "seed " << seed;
    ASSERT_TRUE(has_values(sum(product(), 0) + 0, down)) << "seed " << seed;
    ASSERT_TRUE(has_values(sum(product()) + 0, all)) << "seed " << seed;
    // The same within kernels of several sweeps. A total is a factor of the last product.
    const Tensor zero = min(a.fused, 1, keepdims) * 0;
    const Tensor total = sum((a.fused + zero) * b.fused, 1, keepdims);
    std::vector<T> weighted(rows);
    for (std::int64_t i = 0; i < rows * columns; ++i)
      weighted[i / columns] += across[i / columns] * (i % columns < 2 ? 1 : 0);
    ASSERT_TRUE(has_values(sum(total * astype(arange(columns) < 2, a.fused.dtype()), 1), weighted))
        << "seed " << seed;
  }
}

TEST(CpuSums, OfProductsOfFloats) { check_sums_of_products<float>(); }
TEST(CpuSums, OfProductsOfDoubles) { check_sums_of_products<double>(); }

TEST(CpuSums, AProductIsRoundedBeforeItIsAdded) {
  const Tensor near_one = full({64, 100}, 1 + 0x1p-12, {.dtype = float32});
  const Tensor first = where(arange(100) < 50, near_one, -1.0F);
  const Tensor second = where(arange(100) < 50, near_one, 1 + 0x1p-11F);
  eval(first, second);
  const Tensor totals = sum(first * second, 1);
  const std::string source = explain(totals);
  EXPECT_NE(source.find(" * r", source.find("the sweeps reduce")), std::string::npos) << source;
  EXPECT_TRUE(all(totals == 0));

  // A kernel of several sweeps has larger tiles, and needs more than one.
  const Tensor left = tile(first, {10, 1});
  const Tensor right = tile(second, {10, 1});
  eval(left, right);
  const Tensor shifted = left + sum(left * right, 1, keepdims);
  const std::string swept = explain(shifted);
  EXPECT_NE(swept.find(" * r", swept.find("the sweeps reduce")), std::string::npos) << swept;
  EXPECT_TRUE(all(shifted == left));
}

TEST(CpuSums, RaggedRowsOfMixedWidthsLeaveTheirMarginsAlone) {
  constexpr std::int64_t rows = 300;
  for (const std::int64_t width : {67, 131, 1203}) {
    const Tensor x = reshape(arange(rows * width, {.dtype = float64}), {rows, width});
    const Tensor is_odd = x % 2 == 1;
    Tensor wide = full({rows, width + 2}, -1, {.dtype = float64});
    Tensor narrow = full({rows, width + 2}, -1, {.dtype = float32});
    eval(x, is_odd, wide, narrow);
    wide.at(_, slice(1, -1)) = where(is_odd, x, -x);
    narrow.at(_, slice(1, -1)) = astype(x, float32);
    std::vector<double> signed_numbers(rows * (width + 2), -1);
    std::vector<float> numbers(signed_numbers.size(), -1);
    for (std::int64_t i = 0; i < rows * width; ++i) {
      const std::int64_t place = i / width * (width + 2) + i % width + 1;
      signed_numbers[place] = static_cast<double>(i) * (i % 2 == 1 ? 1 : -1);
      numbers[place] = static_cast<float>(i);
    }
    EXPECT_TRUE(has_values(wide, signed_numbers)) << width;
    EXPECT_TRUE(has_values(narrow, numbers)) << width;
  }
}

}  // namespace
}  // namespace trine
