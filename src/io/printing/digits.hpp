// The decimal digits of floats.
#pragma once

#include <cstddef>
#include <string>

#include "trine/dtype.hpp"

namespace trine::detail::io {

/// A finite float in decimal, split where columns line up.
struct Digits {
  std::string whole;     ///< With the minus sign, if any.
  std::string fraction;  ///< With no zeros at its end unless they were asked for.
  int exponent = 0;
};

// These give the fewest digits that read back as the same value of the real dtype, rounded if that
// takes more than `most` after the point.

Digits positional_digits(double value, DType dtype, std::size_t most);
/// Goes on with the value's exact digits if there are fewer than `fewest` after the point.
Digits scientific_digits(double value, DType dtype, std::size_t most, std::size_t fewest = 0);

}  // namespace trine::detail::io
