// What the tests of this folder share: inputs, and NumPy's order written with plain comparisons.
#pragma once

#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "support/checks.hpp"
#include "support/exact.hpp"
#include "trine/trine.hpp"

namespace trine::test {

using Positions = std::vector<std::int64_t>;

enum class Order : std::uint8_t { rising, falling, largest_first };

/// NaN is last in the first two orders, and the third is the exact reverse of the first.
bool goes_before(Exact a, Exact b, Order order = Order::rising);

/// The first `kept` positions of each row after std::stable_sort.
Positions stable_order(const Exacts& values, std::int64_t length, std::int64_t kept, Order order);

/// Edge values, both zeros, NaNs of both signs and random values, shuffled, with many repeats.
Exacts mixed_values(DType dtype, std::size_t count, std::uint64_t seed = 1);

/// Whether the indices have the device's index dtype and these values.
testing::AssertionResult are_positions(const Tensor& indices, const Positions& expected);
/// Whether x's elements have the very bits that the input has at these positions of its rows.
testing::AssertionResult are_taken(const Tensor& x, const Tensor& input, std::int64_t length,
                                   const Positions& positions);
/// Whether x has these values, any NaN matching any other.
testing::AssertionResult are_values(const Tensor& x, const Exacts& expected);

}  // namespace trine::test
