// Numbers as C spells them, read straight from the text.
#pragma once

#include <fast_float/fast_float.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace trine::detail::io {

/// Passes a minus before a digit, and returns 1 if there was one. It takes no branch on that, as a
/// processor cannot foresee the signs of data.
inline std::uint64_t take_minus(const char*& place, const char* end) {
  if (end - place < 2) return 0;
  const auto count = static_cast<std::uint64_t>(place[0] == '-') &
                     static_cast<std::uint64_t>(static_cast<unsigned char>(place[1] - '0') < 10);
  place += count;
  return count;
}

/// Returns false, or passes the number. Where there is none, a float is NaN if it may be empty.
template <class T>
bool take_number(const char*& place, const char* end, char decimal, bool may_be_empty, T& value) {
  const std::uint64_t minus = std::is_signed_v<T> ? take_minus(place, end) : 0;
  if constexpr (std::is_integral_v<T>) {
    std::uint64_t magnitude = 0;
    const auto result = fast_float::from_chars(place, end, magnitude);
    place = result.ptr;
    value = static_cast<T>((magnitude ^ -minus) + minus);
    return result.ec == std::errc() &&
           magnitude <= static_cast<std::uint64_t>(std::numeric_limits<T>::max()) + minus;
  } else {
    const fast_float::parse_options options(fast_float::chars_format::general, decimal);
    const auto result = fast_float::from_chars_advanced(place, end, value, options);
    if (result.ec == std::errc::invalid_argument) {
      value = std::numeric_limits<T>::quiet_NaN();
      return may_be_empty;
    }
    place = result.ptr;
    value *= static_cast<T>(1 - 2 * static_cast<int>(minus));
    return result.ec == std::errc() || !std::isinf(value);
  }
}

}  // namespace trine::detail::io
