#include "core/text.hpp"

#include <array>
#include <charconv>
#include <cmath>

namespace trine::detail {

void append(std::string& text, double number) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append(std::string& text, const Scalar& number) {
  if (number.dtype() == bool_) {
    append(text, number.integer() != 0 ? "true" : "false");
  } else if (number.dtype() == uint64) {
    append(text, static_cast<std::uint64_t>(number.integer()));
  } else if (number.dtype() == int64) {
    append(text, number.integer());
  } else if (is_complex(number.dtype())) {
    text +=
        text_of('(', number.real(), std::signbit(number.imag()) ? "" : "+", number.imag(), "j)");
  } else {
    append(text, number.real());
  }
}

void append(std::string& text, DType dtype) { text += name(dtype); }
void append(std::string& text, const Shape& shape) { text += to_string(shape); }
void append(std::string& text, Device device) { text += to_string(device); }

std::string format_bytes(std::size_t bytes) {
  constexpr std::array units{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
  auto amount = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; amount >= 1024; ++unit) amount /= 1024;
  return text_of(std::round(amount * 10) / 10, ' ', units.at(unit));
}

}  // namespace trine::detail
