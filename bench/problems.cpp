#include "problems.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <stdexcept>
#include <string>

namespace bench {

namespace {

void expect_count(std::span<const float> result, std::size_t count) {
  if (result.size() == count) return;
  throw std::runtime_error("wrong result: " + std::to_string(result.size()) + " elements, not " +
                           std::to_string(count));
}

void expect_near(std::span<const float> result, std::int64_t place, double expected,
                 double tolerance) {
  if (std::abs(result[place] - expected) <= tolerance) return;
  throw std::runtime_error("wrong result: element " + std::to_string(place) + " is " +
                           std::to_string(result[place]) + ", not " + std::to_string(expected));
}

double map_element(Program program, const Arrays& arrays, std::int64_t place) {
  const double a = arrays.a[place];
  const double b = arrays.b[place];
  if (program == Program::add) return a + b;
  if (program == Program::chain) {
    return std::exp(-(std::max(std::sqrt(std::abs(a * b + 0.5 - a) + 1), b) * a));
  }
  return a > arrays.thresholds[place % arrays.columns] ? a : arrays.fills[place / arrays.columns];
}

std::vector<double> sums(Program program, const Arrays& arrays) {
  const bool by_column = program == Program::sum_columns;
  std::vector<double> totals(by_column ? arrays.columns : arrays.rows);
  for (std::int64_t row = 0; row < arrays.rows; ++row) {
    const auto first = arrays.a.begin() + row * arrays.columns;
    if (by_column) {
      std::transform(totals.begin(), totals.end(), first, totals.begin(), std::plus());
    } else {
      totals[row] = std::accumulate(first, first + arrays.columns, 0.0);
    }
  }
  if (program != Program::sum_all) return totals;
  return {std::accumulate(totals.begin(), totals.end(), 0.0)};
}

}  // namespace

std::vector<float> random_values(std::int64_t count, std::uint32_t seed) {
  std::vector<float> values(count);
  // Knuth's 64-bit linear congruential generator, whose top bits are good.
  std::uint64_t state = (seed + 1) * 0x9E3779B97F4A7C15;
  for (float& value : values) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    value = static_cast<float>(static_cast<std::int32_t>(state >> 40)) * 0x1p-23F - 1;
  }
  return values;
}

Arrays::Arrays(std::int64_t row_count, std::int64_t column_count)
    : rows(row_count),
      columns(column_count),
      a(random_values(rows * columns, 1)),
      b(random_values(rows * columns, 2)),
      thresholds(random_values(columns, 3)),
      fills(random_values(rows, 4)) {}

void check(Program program, const Arrays& arrays, std::span<const float> result) {
  const std::int64_t size = arrays.rows * arrays.columns;
  if (program < Program::sum_all) {
    expect_count(result, size);
    // A prime step meets every lane, tile position and column.
    for (std::int64_t place = size - 1; place >= 0; place -= 101) {
      expect_near(result, place, map_element(program, arrays, place), 1e-5);
    }
    return;
  }
  const std::vector<double> expected = sums(program, arrays);
  expect_count(result, expected.size());
  const double terms = static_cast<double>(size) / static_cast<double>(expected.size());
  for (std::int64_t place = 0; place < std::ssize(expected); ++place) {
    expect_near(result, place, expected[place], 1e-4 * std::sqrt(terms));
  }
}

Factors::Factors(std::int64_t order, bool narrow)
    : size(order),
      is_bfloat16(narrow),
      a(random_values(size * size, 5)),
      b(random_values(size * size, 6)) {
  if (!is_bfloat16) return;
  for (std::vector<float>* matrix : {&a, &b}) {
    for (float& entry : *matrix) {
      entry = std::bit_cast<float>(std::bit_cast<std::uint32_t>(entry) & 0xFFFF0000U);
    }
  }
}

void check(const Factors& factors, std::span<const float> product) {
  const std::int64_t n = factors.size;
  expect_count(product, n * n);
  for (std::int64_t sample = 0; sample < 512; ++sample) {
    const std::int64_t row = n - 1 - sample * 7919 % n;
    const std::int64_t column = n - 1 - sample * 104729 % n;
    double expected = 0;
    for (std::int64_t k = 0; k < n; ++k) {
      expected += static_cast<double>(factors.a[row * n + k]) * factors.b[k * n + column];
    }
    const double noise = std::sqrt(static_cast<double>(n)) * (factors.is_bfloat16 ? 4e-3 : 2e-5);
    const double rounding = factors.is_bfloat16 ? std::abs(expected) * 0x1p-7 : 0;
    expect_near(product, row * n + column, expected, noise + rounding);
  }
}

}  // namespace bench
