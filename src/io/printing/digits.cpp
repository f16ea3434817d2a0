#include "io/printing/digits.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <string_view>

#include "core/dtypes.hpp"

namespace trine::detail::io {

namespace {

// Enough for the sign, the whole part and the exponent of any double.
constexpr std::size_t spare_room = 330;

template <class T, class... Precision>
std::string characters(T value, std::chars_format format, Precision... precision) {
  std::string text((spare_room + ... + precision), '\0');
  char* const first = text.data();
  text.resize(
      std::to_chars(first, first + text.size(), value, format, static_cast<int>(precision)...).ptr -
      first);
  return text;
}

Digits split(std::string_view text) {
  Digits digits;
  if (const std::size_t mark = text.find('e'); mark != std::string_view::npos) {
    digits.exponent = std::stoi(std::string(text.substr(mark + 1)));
    text = text.substr(0, mark);
  }
  const std::size_t point = text.find('.');
  digits.whole = text.substr(0, point);
  if (point != std::string_view::npos) digits.fraction = text.substr(point + 1);
  return digits;
}

Digits trimmed(Digits digits) {
  digits.fraction.erase(digits.fraction.find_last_not_of('0') + 1);
  return digits;
}

double rounded(double value, std::size_t decimals) {
  const std::string text = characters(value, std::chars_format::scientific, decimals);
  std::from_chars(text.data(), text.data() + text.size(), value);
  return value;
}

// The number with the fewest digits that rounds to the value in an 8- or 16-bit dtype.
double shortest_narrow(double value, DType dtype) {
  const std::uint16_t bits = encode_narrow_float(dtype, value);
  // Whole numbers keep their digits, so that 448 does not show as 450.
  const int fewest = std::abs(value) >= 1 && std::abs(value) < 1e3
                         ? static_cast<int>(std::log10(std::abs(value)))
                         : 0;
  for (int decimals = fewest;; ++decimals) {
    const double nearest = rounded(value, decimals);
    if (encode_narrow_float(dtype, nearest) == bits) return nearest;
    // Above a power of two the gaps are twice as wide, so the next number up may do.
    const double step = std::pow(10.0, std::floor(std::log10(std::abs(value))) - decimals);
    const double above = rounded(nearest + std::copysign(step, value), decimals);
    if (encode_narrow_float(dtype, above) == bits) return above;
  }
}

std::string shortest(double value, DType dtype, std::chars_format format) {
  if (dtype == float32) return characters(static_cast<float>(value), format);
  return characters(is_narrow_float(dtype) ? shortest_narrow(value, dtype) : value, format);
}

}  // namespace

Digits positional_digits(double value, DType dtype, std::size_t most) {
  Digits digits = split(shortest(value, dtype, std::chars_format::fixed));
  if (digits.fraction.size() <= most) return digits;
  return trimmed(split(characters(value, std::chars_format::fixed, most)));
}

Digits scientific_digits(double value, DType dtype, std::size_t most, std::size_t fewest) {
  Digits digits = split(shortest(value, dtype, std::chars_format::scientific));
  const std::size_t decimals = std::clamp(digits.fraction.size(), fewest, most);
  if (decimals == digits.fraction.size()) return digits;
  digits = split(characters(value, std::chars_format::scientific, decimals));
  return fewest == decimals ? digits : trimmed(digits);
}

}  // namespace trine::detail::io
