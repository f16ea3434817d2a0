#include "io/text/cells.hpp"

#include <fast_float/fast_float.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "core/dtypes.hpp"
#include "io/files.hpp"

namespace trine::detail::io {

namespace {

constexpr std::string_view no_break_space = "\u00A0";
constexpr std::string_view latin_no_break_space = "\xA0";  // In Windows-1252 and its relatives.
constexpr std::string_view unicode_minus = "\u2212";

bool remove_prefix(std::string_view& text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return false;
  text.remove_prefix(prefix.size());
  return true;
}

bool remove_suffix(std::string_view& text, std::string_view suffix) {
  if (!text.ends_with(suffix)) return false;
  text.remove_suffix(suffix.size());
  return true;
}

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::find_if_not(text.begin(), text.end(), is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

// Like C, this gives an infinity or a zero for a number outside T's range.
template <class T>
std::optional<T> parse_plain(std::string_view text, char decimal) {
  T value = 0;
  const char* const end = text.data() + text.size();
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const auto result = fast_float::from_chars_advanced(text.data(), end, value, options);
  if (result.ptr != end || result.ec == std::errc::invalid_argument) return std::nullopt;
  return value;
}

// Takes the digits before the decimal mark. Gives nothing if they are grouped wrongly.
std::optional<std::string> take_whole_part(std::string_view& text, const Notation& notation) {
  std::string digits(take_digits(text));
  if (digits.empty() || digits.size() > 3 || digits.front() == '0') return digits;
  const std::string_view other_mark = notation.decimal == '.' ? "," : ".";
  const std::array<std::string_view, 9> marks{
      other_mark, " ", no_break_space, latin_no_break_space, "\u202F", "\u2009", "\u2019",
      "\x92",     "'"};
  const auto* mark = std::find_if(marks.begin(), marks.end(),
                                  [&](std::string_view known) { return text.starts_with(known); });
  if (mark == marks.end()) return digits;
  int groups = 0;
  for (; remove_prefix(text, *mark); ++groups) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return std::nullopt;
    digits += group;
  }
  const bool is_doubtful = *mark == other_mark && groups == 1 && !notation.has_thousands &&
                           !text.starts_with(notation.decimal);
  return is_doubtful ? std::nullopt : std::optional(digits);
}

// The cell as C would spell it, but for the decimal mark. Text stays text or becomes empty.
std::string respell(std::string_view cell, const Notation& notation) {
  cell = trim(cell);
  if (cell.size() > 3 && cell.size() < 6) {
    const std::string word = lower_case(cell);
    if (word == "true" || word == "false") return word == "true" ? "1" : "0";
  }
  const bool is_negative = remove_prefix(cell, "-") || remove_prefix(cell, unicode_minus);
  if (!is_negative) remove_prefix(cell, "+");
  if (cell.starts_with('-')) return {};
  const std::optional<std::string> whole = take_whole_part(cell, notation);
  if (!whole) return {};
  std::string tail = lower_case(cell);
  std::replace(tail.begin(), tail.end(), 'd', 'e');
  if (const std::size_t minus = tail.find(unicode_minus); minus != std::string::npos) {
    tail.replace(minus, unicode_minus.size(), 1, '-');
  }
  return text_of(is_negative ? "-" : "", *whole, tail);
}

template <class T>
std::optional<Scalar> parse_plain_integer(std::string_view text) {
  T value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

// Whether a finite number has no fraction as it is spelled. As a double it may have lost one.
bool is_spelled_whole(std::string_view text, char decimal) {
  const std::string_view digits = text.substr(0, text.find('e'));
  const std::size_t last = digits.find_last_of("123456789");
  if (last == std::string_view::npos) return true;
  const std::size_t mark = std::min(digits.find(decimal), digits.size());
  const auto decimals =
      static_cast<double>(last) - static_cast<double>(mark) + (last < mark ? 1 : 0);
  text.remove_prefix(digits.size());
  if (!remove_prefix(text, "e+")) remove_prefix(text, "e");
  return decimals <= parse_plain<double>(text, '.').value_or(0);
}

template <class T>
bool put_parsed(const std::optional<T>& value, std::byte* element) {
  if (value) std::memcpy(element, &*value, sizeof(T));
  return value.has_value();
}

// Single precision is parsed as such, since a double would be rounded twice.
std::optional<Scalar> parse_scalar(const Notation& notation, std::string_view cell, DType dtype) {
  if (dtype == float32) return notation.parse_real<float>(cell);
  if (dtype == complex64) return notation.parse_complex<float>(cell);
  if (is_floating(dtype)) return notation.parse_real<double>(cell);
  return notation.parse_integer(cell);
}

bool needs_guard(std::string_view name) {
  name.remove_prefix(std::min(name.find_first_not_of('\''), name.size()));
  if (name.find_first_of("\t\r\n") == 0 || trim(name).find_first_of("=+-@") == 0) return true;
  if (lower_case(name.substr(0, 4)) == "sep=") return true;
  return Notation{'.'}.classify(name) != CellKind::text ||
         Notation{','}.classify(name) != CellKind::text;
}

}  // namespace

std::string_view trim(std::string_view cell) {
  for (std::size_t before = 0; before != cell.size();) {
    before = cell.size();
    for (const std::string_view blank : {{" "}, {"\t"}, no_break_space}) {
      remove_prefix(cell, blank);
      remove_suffix(cell, blank);
    }
    remove_prefix(cell, latin_no_break_space);
    // After any other byte, it may end a character of UTF-8.
    if (cell.size() > 1 && is_digit(cell[cell.size() - 2]))
      remove_suffix(cell, latin_no_break_space);
  }
  return cell;
}

bool is_tagged_word(std::string_view cell) {
  const auto is_small = [](char letter) { return letter >= 'a' && letter <= 'z'; };
  return cell.size() > 2 && cell[0] == '#' && is_letter(cell[1]) &&
         std::ranges::none_of(cell, is_small) &&
         cell.find_first_of(" \t=:") == std::string_view::npos;
}

bool is_spreadsheet_error(std::string_view cell) {
  return is_tagged_word(cell) && (cell.ends_with('!') || cell.ends_with('?') || cell == "#NV" ||
                                  (cell.size() < 7 && contains(cell, '/')));
}

bool is_number_by_either_mark(std::string_view cell) {
  if (Notation{'.'}.classify(cell) == CellKind::number) return true;
  return contains(cell, ',') && !cell.ends_with(',') &&
         Notation{','}.classify(cell) == CellKind::number;
}

bool Notation::is_missing(std::string_view cell) const {
  constexpr std::array<std::string_view, 8> usual{"",     "na",   "n/a",  "nan",
                                                  "null", "none", "#n/a", "<na>"};
  cell = trim(cell);
  return (cell.size() < 5 && std::ranges::count(usual, lower_case(cell)) > 0) ||
         std::ranges::count(missing, cell) > 0;
}

CellKind Notation::classify(std::string_view cell) const {
  if (is_missing(cell)) return CellKind::missing;
  return Notation{decimal, true}.parse_complex<double>(cell) ? CellKind::number : CellKind::text;
}

template <class T>
std::optional<T> Notation::parse_real(std::string_view cell) const {
  if (const std::optional<T> value = parse_plain<T>(cell, decimal)) return value;
  return parse_plain<T>(respell(cell, *this), decimal);
}

std::optional<Scalar> Notation::parse_integer(std::string_view cell) const {
  if (const auto value = parse_plain_integer<std::int64_t>(cell)) return value;
  const std::string text = respell(cell, *this);
  if (const auto value = parse_plain_integer<std::int64_t>(text)) return value;
  if (const auto value = parse_plain_integer<std::uint64_t>(text)) return value;
  const std::optional<double> real = parse_plain<double>(text, decimal);
  if (!real || std::isnan(*real) || std::abs(*real) >= 0x1p53) return std::nullopt;
  if (!is_spelled_whole(text, decimal)) return std::nullopt;
  return static_cast<std::int64_t>(*real);
}

template <class T>
std::optional<std::complex<T>> Notation::parse_complex(std::string_view cell) const {
  if (const std::optional<T> real = parse_real<T>(cell)) return *real;
  cell = trim(cell);
  if (remove_prefix(cell, "(") && !remove_suffix(cell, ")")) return std::nullopt;
  if (!remove_suffix(cell, "j") && !remove_suffix(cell, "i")) return std::nullopt;
  if (const std::optional<T> imaginary = parse_real<T>(cell)) return std::complex<T>(0, *imaginary);
  // The sign between the parts is the last one that is not an exponent's.
  std::size_t sign = cell.find_last_of("+-");
  if (sign != std::string_view::npos && sign > 0 && (cell[sign - 1] | 0x20) == 'e') {
    sign = cell.find_last_of("+-", sign - 1);
  }
  if (sign == std::string_view::npos) return std::nullopt;
  const std::optional<T> real = parse_real<T>(cell.substr(0, sign));
  const std::optional<T> imaginary = parse_real<T>(cell.substr(sign));
  if (!real || !imaginary) return std::nullopt;
  return std::complex<T>(*real, *imaginary);
}

template std::optional<float> Notation::parse_real(std::string_view) const;
template std::optional<double> Notation::parse_real(std::string_view) const;
template std::optional<std::complex<float>> Notation::parse_complex(std::string_view) const;
template std::optional<std::complex<double>> Notation::parse_complex(std::string_view) const;

bool Notation::parse_element(std::string_view cell, DType dtype, std::byte* element) const {
  if (dtype == float64) return put_parsed(parse_real<double>(cell), element);
  if (dtype == complex128) return put_parsed(parse_complex<double>(cell), element);
  const std::optional<Scalar> value = parse_scalar(*this, cell, dtype);
  if (!value || (is_integer(dtype) && !fits(*value, dtype))) return false;
  if (dtype == bool_ && value->real() != 0 && value->real() != 1) return false;
  write_element("load", *value, dtype, element);
  if (kind_of(dtype) < Kind::floating) return true;
  const Scalar stored = read_element(dtype, element);
  if (std::isfinite(stored.real()) && std::isfinite(stored.imag())) return true;
  // A finite number that overflows the dtype is not one of its values.
  const std::complex<double> wide = parse_complex<double>(cell).value_or(0);
  return std::isfinite(wide.real()) == std::isfinite(stored.real()) &&
         std::isfinite(wide.imag()) == std::isfinite(stored.imag());
}

std::string encode_name(std::string_view name) {
  const auto is_plain = [](char letter) {
    return is_digit(letter) || letter == '_' || (is_letter(letter) && (letter & 0x80) == 0);
  };
  const bool is_guarded = needs_guard(name);
  if (!is_guarded && std::ranges::all_of(name, is_plain)) return std::string(name);
  std::string cell = is_guarded ? "\"'" : "\"";
  for (const char letter : name) cell.append(letter == '"' ? 2 : 1, letter);
  return cell + '"';
}

std::string decode_name(std::string_view cell) {
  std::string name;
  for (std::size_t place = 0; place < cell.size(); ++place) {
    name += cell[place];
    if (cell.substr(place).starts_with("\"\"")) ++place;
  }
  return name.starts_with('\'') && needs_guard(name) ? name.substr(1) : name;
}

}  // namespace trine::detail::io
