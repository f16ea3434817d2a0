// Inputs that find faults. A seed gives the same values on every platform.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "support/exact.hpp"

namespace trine::test {

/// Zeros, ones, ties, the ends of the range, and NaN and infinities where the dtype has them.
Exacts edge_values(DType dtype);

/// Values of every size. Floats favour the moderate ones, and those near 1, near whole numbers and
/// near multiples of pi / 2.
Exacts random_values(DType dtype, std::size_t count, std::uint64_t seed);

/// Every bit pattern of an 8- or 16-bit dtype.
Exacts all_values(DType dtype);

/// Three lists of operands: pairs of edge values (all pairs for a real dtype, if they fit in half
/// the count), then random ones, some of which are equal or cancel.
using OperandLists = std::array<Exacts, 3>;
OperandLists operand_lists(DType dtype, std::size_t count);

}  // namespace trine::test
