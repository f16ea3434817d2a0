#include "reference.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numeric>
#include <random>

#include "support/samples.hpp"

namespace trine::test {

namespace {

int nan_class(Exact x) { return (std::isnan(x.real()) ? 2 : 0) + (std::isnan(x.imag()) ? 1 : 0); }

}  // namespace

bool goes_before(Exact a, Exact b, Order order) {
  if (order == Order::largest_first) return goes_before(b, a);
  if (nan_class(a) != nan_class(b)) return nan_class(a) < nan_class(b);
  if (order == Order::falling) std::swap(a, b);
  return a.real() < b.real() || (!(b.real() < a.real()) && a.imag() < b.imag());
}

Positions stable_order(const Exacts& values, std::int64_t length, std::int64_t kept, Order order) {
  Positions all;
  Positions row(static_cast<std::size_t>(length));
  for (std::int64_t start = 0; start < std::ssize(values); start += length) {
    std::iota(row.begin(), row.end(), 0);
    std::stable_sort(row.begin(), row.end(), [&](std::int64_t a, std::int64_t b) {
      return goes_before(values[start + a], values[start + b], order);
    });
    all.insert(all.end(), row.begin(), row.begin() + kept);
  }
  return all;
}

Exacts mixed_values(DType dtype, std::size_t count, std::uint64_t seed) {
  Exacts edges = edge_values(dtype);
  if (is_floating(dtype) || is_complex(dtype)) edges.insert(edges.end(), {-not_a_number, -0.0L});
  if (is_complex(dtype)) {
    for (const Real part : {-2.0, -0.0, 0.0, 3.0, inf}) {
      edges.insert(edges.end(), {{part, not_a_number}, {not_a_number, part}, {3, part}});
    }
  }
  const Exacts others = random_values(dtype, std::min<std::size_t>(count, 20'000), seed);
  std::mt19937_64 random(seed);
  Exacts values(count);
  for (Exact& value : values) {
    const Exacts& pool = random() % 4 == 0 ? edges : others;
    value = pool[random() % pool.size()];
  }
  return values;
}

testing::AssertionResult are_positions(const Tensor& indices, const Positions& expected) {
  if (indices.dtype() != (supports(indices.device(), int64) ? int64 : int32)) {
    return testing::AssertionFailure() << "the indices are " << indices.dtype();
  }
  const Positions actual = indices.to(Device()).to_vector<std::int64_t>();
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " indices, not " << expected.size();
  }
  const auto [got, wanted] = std::ranges::mismatch(actual, expected);
  if (got == actual.end()) return testing::AssertionSuccess();
  return testing::AssertionFailure()
         << "index " << got - actual.begin() << " is " << *got << ", not " << *wanted;
}

testing::AssertionResult are_taken(const Tensor& x, const Tensor& input, std::int64_t length,
                                   const Positions& positions) {
  if (x.dtype() != input.dtype() || x.size() != std::ssize(positions)) {
    return testing::AssertionFailure() << x.size() << " elements of " << x.dtype();
  }
  const std::vector<std::byte> actual = x.bytes();
  const std::vector<std::byte> source = input.bytes();
  const std::size_t size = itemsize(x.dtype());
  for (std::int64_t i = 0; i < x.size(); ++i) {
    const std::int64_t row = i / (x.size() / (input.size() / length));
    if (std::memcmp(&actual[i * size], &source[(row * length + positions[i]) * size], size) != 0) {
      return testing::AssertionFailure() << "element " << i << " is " << show(values_of(x)[i])
                                         << ", not the one at " << positions[i];
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult are_values(const Tensor& x, const Exacts& expected) {
  const Exacts actual = values_of(x);
  if (actual.size() != expected.size()) {
    return testing::AssertionFailure() << actual.size() << " elements, not " << expected.size();
  }
  for (std::size_t i = 0; i < actual.size(); ++i) {
    if (goes_before(actual[i], expected[i]) || goes_before(expected[i], actual[i])) {
      return testing::AssertionFailure()
             << "element " << i << " is " << show(actual[i]) << ", not " << show(expected[i]);
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace trine::test
