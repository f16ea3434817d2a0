// Values to reduce.
#pragma once

#include <cstddef>
#include <cstdint>

#include "reference.hpp"
#include "support/layouts.hpp"

namespace trine::test {

/// Values whose products neither vanish nor overflow: floats near the unit circle, and odd
/// integers. Each is zero instead with the given chance.
Exacts tame_values(DType dtype, std::int64_t count, double zeros = 0);

/// Whole numbers from -50 to 50, so that sums are exact and extremes are tied.
Exacts small_integers(std::int64_t count);

/// The layout applies to the last axis against all the others.
Sample make_sample(Exacts values, DType dtype, Device device, const Shape& shape,
                   Layout layout = Layout::contiguous);

std::int64_t size_of(const Shape& shape);

}  // namespace trine::test
