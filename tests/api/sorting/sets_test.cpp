// searchsorted, isin and the unique family against loops over every element.
#include <algorithm>
#include <cmath>

#include "reference.hpp"
#include "support/layouts.hpp"
#include "support/parallel.hpp"

namespace trine::test {
namespace {

class Sets : public DeviceTest {
 protected:
  static Tensor tensor(const Exacts& values, DType dtype, const Shape& shape = -1) {
    return make_tensor(values, dtype, device(), shape);
  }

  // Without denormals, which WebGPU may compare as zero.
  static Exacts samples(DType dtype, std::size_t count, std::uint64_t seed) {
    Exacts values = mixed_values(dtype, count, seed);
    const Real smallest = part_dtype(dtype) == float64 ? 0x1p-1022L : 0x1p-126L;
    const auto flush = [&](Real part) { return std::abs(part) < smallest ? part * 0 : part; };
    for (Exact& value : values) value = {flush(value.real()), flush(value.imag())};
    return values;
  }

  static void for_every_dtype(const std::function<void(DType)>& check) {
    const std::vector<DType> all = dtypes();
    check_in_parallel(all.size(), [&](std::size_t i) {
      SCOPED_TRACE(all[i]);
      check(all[i]);
    });
  }
};
INSTANTIATE_TEST_SUITE_P(On, Sets, testing::ValuesIn(devices_under_test()), device_label);

Exacts in_order(Exacts values) {
  std::ranges::stable_sort(values, [](Exact a, Exact b) { return goes_before(a, b); });
  return values;
}

Positions count_before(const Exacts& entries, const Exacts& values, Side side) {
  Positions counts;
  for (const Exact value : values) {
    counts.push_back(std::ranges::count_if(entries, [&](Exact entry) {
      return side == Side::left ? goes_before(entry, value) : !goes_before(value, entry);
    }));
  }
  return counts;
}

Exacts membership(const Exacts& elements, const Exacts& candidates) {
  Exacts flags;
  for (const Exact element : elements)
    flags.emplace_back(std::ranges::count(candidates, element) > 0);
  return flags;
}

void check_search(const Tensor& sorted, const Tensor& values) {
  const Exacts entries = values_of(sorted);
  const Exacts wanted = values_of(values);
  for (const Side side : {Side::left, Side::right}) {
    const Tensor found = searchsorted(sorted, values, {.side = side});
    EXPECT_EQ(found.shape(), values.shape());
    EXPECT_TRUE(are_positions(found, count_before(entries, wanted, side)));
  }
  EXPECT_TRUE(are_values(isin(values, sorted), membership(wanted, entries)));
}

TEST_P(Sets, SearchesEveryDType) {
  for_every_dtype([](DType dtype) {
    const Exacts values = samples(dtype, 300, 1);
    const Exacts entries = in_order({values.begin(), values.begin() + 29});
    check_search(tensor(entries, dtype), tensor(values, dtype, {3, 100}));
  });
}

TEST_P(Sets, SearchesVectorsOfAnyLength) {
  const Exacts values = samples(float32, 5000, 2);
  for (const int length : {0, 1, 2, 3, 4, 31, 32, 4097}) {
    SCOPED_TRACE(length);
    check_search(tensor(in_order({values.begin(), values.begin() + length}), float32),
                 tensor({values.begin(), values.begin() + 200}, float32));
  }
}

TEST_P(Sets, SearchesAmongNaNs) {
  const Real nan = not_a_number;
  const Tensor x = tensor({-inf, 0, inf, nan, nan}, float32);
  check_search(x, x);
  const Tensor z =
      tensor({{1, 1}, {1, 2}, 2, {1, nan}, {2, nan}, {nan, 1}, {nan, 2}, {nan, nan}, {nan, nan}},
             complex64);
  check_search(z, z);
  check_search(z, x);
}

TEST_P(Sets, SearchesViewsAndThroughASorter) {
  const Tensor values = make_matrix({0, 2, 3, 5, 9, 10}, int32, device(), 3, Layout::transposed);
  check_search(flip(tensor({9, 5, 5, 2}, int32)), values);
  const SearchOptions options{Side::right, tensor({2, 0, 3, 1}, uint8)};
  EXPECT_TRUE(are_positions(searchsorted(tensor({5, 9, 2, 5}, int32), values, options),
                            {0, 1, 1, 3, 4, 4}));
}

TEST_P(Sets, ComparesIntegersExactly) {
  const bool is_wide = supports(device(), int64);
  const Real top = is_wide ? 0x1p63L : 0x1p31L;
  const Tensor with_sign = tensor({-top, -1, 0, top - 3, top - 1}, is_wide ? int64 : int32);
  const Tensor without = tensor({0, top - 2, top - 1, top, 2 * top - 1}, is_wide ? uint64 : uint32);
  check_search(with_sign, without);
  check_search(without, with_sign);
  check_search(tensor({-128, 44, 127}, int8), tensor({-200, 44, 300}, int32));
  check_search(tensor({1, 2, 3}, int32), tensor({0.5L, 2, 2.5L, not_a_number}, float32));
}

TEST_P(Sets, TakesNumbers) {
  const Tensor x = tensor({1, 44, 44, 200}, uint8);
  EXPECT_EQ(searchsorted(x, 44).shape(), Shape({}));
  EXPECT_TRUE(are_positions(searchsorted(x, 44, {.side = Side::right}), {3}));
  EXPECT_TRUE(are_positions(searchsorted(x, 43.5), {1}));
  EXPECT_TRUE(are_positions(searchsorted(x, 300), {4}));
  EXPECT_TRUE(are_positions(searchsorted(x, -1), {0}));
  EXPECT_TRUE(are_values(isin(x, 44), {0, 1, 1, 0}));
  EXPECT_TRUE(are_values(isin(x, 300, true), {1, 1, 1, 1}));
  EXPECT_TRUE(are_values(isin(200, x), {1}));
  EXPECT_TRUE(are_values(isin(300, x), {0}));
  EXPECT_TRUE(are_values(isin(x, tensor({200, 7, 1, 9}, int16, {2, 2}), true), {0, 1, 1, 0}));
}

// Comparing every pair would take hours.
TEST_P(Sets, LargeInputsAreNotQuadratic) {
  constexpr int count = 400'000;
  const Tensor x = arange(count, {int32, device()});
  const Tensor thirds = flip(x) * 3;
  EXPECT_EQ(count_nonzero(isin(x, thirds) != (x % 3 == 0)).item<int>(), 0);
  const UniqueAllResult found = unique_all(flip(x) % 1000);
  EXPECT_EQ(count_nonzero(found.counts == 400).item<int>(), 1000);
  EXPECT_EQ(count_nonzero(found.inverse_indices != flip(x) % 1000).item<int>(), 0);
}

void check_unique(const Tensor& x) {
  const Exacts values = values_of(x);
  Positions firsts;
  Positions counts;
  Positions inverse(values.size());
  for (const std::int64_t at : stable_order(values, x.size(), x.size(), Order::rising)) {
    if (firsts.empty() || values[at] != values[firsts.back()]) {
      firsts.push_back(at);
      counts.push_back(0);
    }
    ++counts.back();
    inverse[at] = std::ssize(firsts) - 1;
  }
  const UniqueAllResult all = unique_all(x);
  const UniqueCountsResult counted = unique_counts(x);
  const UniqueInverseResult inverted = unique_inverse(x);
  Exacts distinct;
  for (const std::int64_t at : firsts) distinct.push_back(values[at]);
  for (const Tensor& found : {all.values, counted.values, inverted.values, unique_values(x)}) {
    EXPECT_EQ(found.dtype(), x.dtype());
    EXPECT_TRUE(are_values(found, distinct));
  }
  EXPECT_TRUE(are_positions(all.indices, firsts));
  for (const Tensor& found : {all.counts, counted.counts})
    EXPECT_TRUE(are_positions(found, counts));
  for (const Tensor& found : {all.inverse_indices, inverted.inverse_indices}) {
    EXPECT_EQ(found.shape(), x.shape());
    EXPECT_TRUE(are_positions(found, inverse));
  }
  const auto nan = std::ranges::find_if(
      distinct, [](Exact value) { return std::isnan(value.real()) || std::isnan(value.imag()); });
  if (nan != distinct.end()) distinct.erase(nan + 1, distinct.end());
  EXPECT_TRUE(are_values(unique(x), distinct));
}

TEST_P(Sets, FindsDistinctValuesOfEveryDType) {
  for_every_dtype(
      [](DType dtype) { check_unique(tensor(samples(dtype, 240, 3), dtype, {4, 60})); });
}

TEST_P(Sets, FindsDistinctValuesOfAnyShape) {
  check_unique(tensor({}, float32, {2, 0}));
  check_unique(tensor({not_a_number}, float32, {}));
  check_unique(broadcast_to(tensor({4}, float32), {3, 5}));
  check_unique(make_matrix(samples(float32, 9000, 4), float32, device(), 90, Layout::transposed));
  const Tensor zeros = tensor({1, -0.0L, 0.0L}, float32);
  EXPECT_TRUE(are_taken(unique_values(zeros), zeros, 3, {1, 0}));
}

TEST_P(Sets, SearchesForNothing) {
  const Tensor none = tensor({}, float32, {0, 2});
  const Tensor x = tensor({1, 2}, float32);
  EXPECT_EQ(searchsorted(x, none).shape(), none.shape());
  EXPECT_EQ(isin(none, x).shape(), none.shape());
  EXPECT_TRUE(are_values(isin(x, none, true), {1, 1}));
  EXPECT_TRUE(are_values(isin(1, none), {0}));
}

TEST_P(Sets, RefusesBadArguments) {
  const Tensor x = tensor({1, 2}, float32);
  EXPECT_THROW(searchsorted(reshape(x, {1, 2}), x), ValueError);
  EXPECT_THROW(searchsorted(x, x, {.sorter = x}), TypeError);
  EXPECT_THROW(searchsorted(x, x, {.sorter = tensor({0}, int32)}), ValueError);
  EXPECT_THROW(searchsorted(x, x, {.sorter = tensor({0, 2}, int32)}).bytes(), IndexError);
  if (device().is_cpu()) return;
  EXPECT_THROW(searchsorted(x, x.to(Device())), ValueError);
  EXPECT_THROW(isin(x, x.to(Device())), ValueError);
}

}  // namespace
}  // namespace trine::test
