#include "io/printing/words.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "io/printing/digits.hpp"

namespace trine::detail::io {

namespace {

constexpr std::size_t unlimited = 400;

std::string pad_left(const std::string& text, std::size_t width, char filler = ' ') {
  return std::string(width - std::min(width, text.size()), filler) + text;
}

std::string with_sign(const std::string& text, bool shows_plus) {
  return shows_plus && !text.starts_with('-') ? '+' + text : text;
}

std::string non_finite_word(double value) {
  if (std::isnan(value)) return "nan";
  return value < 0 ? "-inf" : "inf";
}

std::string exponent_word(int exponent, std::size_t width) {
  return (exponent < 0 ? "e-" : "e+") + pad_left(text_of(std::abs(exponent)), width, '0');
}

// NumPy compares in the array's own precision.
double round_to(double value, DType dtype) {
  if (dtype == float16) return Float16(value);
  return dtype == float64 ? value : static_cast<float>(value);
}

// From here on, a whole part would show more digits than the dtype has.
double positional_limit(DType dtype, double limit_of_float64) {
  if (dtype == float64) return limit_of_float64;
  return dtype == float32 ? 1e6 : 1e3;
}

bool needs_exponents(std::span<const double> values, DType dtype) {
  double largest = 0;
  double smallest = std::numeric_limits<double>::infinity();
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    largest = std::max(largest, std::abs(value));
    smallest = std::min(smallest, std::abs(value));
  }
  return largest >= positional_limit(dtype, 1e8) || smallest < round_to(1e-4, dtype) ||
         round_to(largest / smallest, dtype) > 1000;
}

// Writes floats so that their points line up.
class FloatColumn {
 public:
  FloatColumn(std::span<const double> values, DType dtype, std::size_t precision, bool shows_plus)
      : dtype_(dtype),
        precision_(precision),
        shows_plus_(shows_plus),
        has_exponents_(needs_exponents(values, dtype)) {
    std::size_t longest_word = 0;
    for (const double value : values) {
      if (std::isfinite(value)) {
        make_room(has_exponents_ ? scientific_digits(value, dtype, precision)
                                 : positional_digits(value, dtype, precision));
      } else {
        longest_word = std::max(longest_word, with_sign(non_finite_word(value), shows_plus).size());
      }
    }
    if (longest_word > width()) whole_width_ += longest_word - width();
  }

  std::string format(double value) const {
    if (!std::isfinite(value)) {
      return pad_left(with_sign(non_finite_word(value), shows_plus_), width());
    }
    const Digits digits = has_exponents_
                              ? scientific_digits(value, dtype_, fraction_width_, fraction_width_)
                              : positional_digits(value, dtype_, precision_);
    std::string word =
        text_of(pad_left(with_sign(digits.whole, shows_plus_), whole_width_), '.', digits.fraction);
    if (has_exponents_) word += exponent_word(digits.exponent, exponent_width_);
    word.resize(std::max(word.size(), width()), ' ');
    return word;
  }

 private:
  void make_room(const Digits& digits) {
    whole_width_ = std::max(whole_width_, with_sign(digits.whole, shows_plus_).size());
    fraction_width_ = std::max(fraction_width_, digits.fraction.size());
    if (std::abs(digits.exponent) > 99) exponent_width_ = 3;
  }

  std::size_t width() const {
    return whole_width_ + 1 + fraction_width_ + (has_exponents_ ? 2 + exponent_width_ : 0);
  }

  DType dtype_;
  std::size_t precision_;
  bool shows_plus_;
  bool has_exponents_;
  std::size_t whole_width_ = 0;
  std::size_t fraction_width_ = 0;
  std::size_t exponent_width_ = 2;
};

// Appends the real or the imaginary part of each value to its word.
void append_parts(std::vector<std::string>& words, std::span<const Scalar> values, DType dtype,
                  int precision, bool is_imaginary) {
  std::vector<double> parts;
  for (const Scalar& value : values) parts.push_back(is_imaginary ? value.imag() : value.real());
  const FloatColumn column(parts, real_dtype(dtype), precision, is_imaginary);
  for (std::size_t place = 0; place < parts.size(); ++place) {
    std::string part = column.format(parts[place]);
    if (is_imaginary) part.insert(part.find_last_not_of(' ') + 1, "j");
    words[place] += part;
  }
}

std::string exact_word(const Scalar& value) {
  if (value.dtype() != bool_) return text_of(value);
  return value.integer() != 0 ? "True" : "False";
}

// `empty_fraction` follows a whole number.
std::string real_word(double value, DType dtype, const char* empty_fraction) {
  if (!std::isfinite(value)) return non_finite_word(value);
  const double size = std::abs(value);
  if (value == 0 || (size >= 1e-4 && size < positional_limit(dtype, 1e16))) {
    const Digits digits = positional_digits(value, dtype, unlimited);
    return digits.whole + (digits.fraction.empty() ? empty_fraction : '.' + digits.fraction);
  }
  const Digits digits = scientific_digits(value, dtype, unlimited);
  return text_of(digits.whole, digits.fraction.empty() ? "" : ".", digits.fraction,
                 exponent_word(digits.exponent, 2));
}

}  // namespace

std::vector<std::string> format_elements(std::span<const Scalar> values, DType dtype,
                                         int precision) {
  std::vector<std::string> words(values.size());
  if (kind_of(dtype) >= Kind::floating) {
    append_parts(words, values, dtype, precision, false);
    if (is_complex(dtype)) append_parts(words, values, dtype, precision, true);
    return words;
  }
  std::ranges::transform(values, words.begin(), exact_word);
  std::size_t width = dtype == bool_ ? 5 : 0;
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word = pad_left(word, width);
  return words;
}

std::string format_scalar(const Scalar& value, DType dtype) {
  if (kind_of(dtype) < Kind::floating) return exact_word(value);
  if (is_floating(dtype)) return real_word(value.real(), dtype, ".0");
  std::string imaginary = real_word(value.imag(), real_dtype(dtype), "") + 'j';
  if (value.real() == 0 && !std::signbit(value.real())) return imaginary;
  return text_of('(', real_word(value.real(), real_dtype(dtype), ""), with_sign(imaginary, true),
                 ')');
}

}  // namespace trine::detail::io
