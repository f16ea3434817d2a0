// A strided view of known values, on the host and on a device.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "support/exact.hpp"

namespace trine::test {

/// How a sample lies in its memory.
enum class Arrangement : std::uint8_t {
  contiguous,
  misaligned,  ///< Contiguous, from one element into its memory.
  swapped,     ///< The last two axes trade places.
  padded,      ///< Four elements lie unused after each row.
  stepped,     ///< Every other element.
  reversed,    ///< Along the first axis.
};
inline constexpr std::array arrangements{Arrangement::contiguous, Arrangement::misaligned,
                                         Arrangement::swapped,    Arrangement::padded,
                                         Arrangement::stepped,    Arrangement::reversed};
std::string name_of(Arrangement arrangement);

struct Sample {
  /// The values are in row-major order. Unused memory holds NaN, or else ones.
  Sample(Exacts elements, const Shape& shape, DType dtype, Device device,
         Arrangement arrangement = Arrangement::contiguous);

  Exacts values;
  Tensor tensor;
};

std::int64_t size_of(const Shape& shape);

/// The position, in an array of shape `from`, of the element that broadcasts to `position` in `to`.
std::size_t broadcast_source(std::int64_t position, const Shape& to, const Shape& from);

/// Integers from the whole range of a bool or an integer dtype. For other dtypes, whole numbers
/// from -2 to 2, so that sums of them and of their products are exact in any order.
Exacts exact_terms(DType dtype, const Shape& shape, std::uint64_t seed);
/// Numbers from `low` to `high` that use all the digits of a floating or complex dtype.
Exacts rounded_terms(DType dtype, const Shape& shape, Real low, Real high, std::uint64_t seed);

/// Arithmetic that wraps at 64 bits for bools and integers, and is in long double for the rest.
Exact add_exactly(Exact a, Exact b, DType dtype);
Exact multiply_exactly(Exact a, Exact b, DType dtype);
/// A result of that arithmetic as the dtype holds it.
Exact held_as(Exact value, DType dtype);

/// Whether x has the shape and the dtype, and each element is within its tolerance of the expected
/// one, or is NaN where that is. With no tolerances, they must be equal.
testing::AssertionResult matches(const Tensor& x, const Shape& shape, DType dtype,
                                 const Exacts& expected, const std::vector<Real>& tolerances = {});

}  // namespace trine::test
