// What the text of one cell means.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trine/scalar.hpp"

namespace trine::detail::io {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }
/// Any byte past ASCII counts.
constexpr bool is_letter(char letter) {
  return ((letter | 0x20) >= 'a' && (letter | 0x20) <= 'z') || (letter & 0x80) != 0;
}

constexpr bool contains(std::string_view text, char letter) {
  return text.find(letter) != std::string_view::npos;
}

/// Without the spaces, tabs and no-break spaces at its ends.
std::string_view trim(std::string_view cell);

/// Whether it is '#' and a word in capitals, as a spreadsheet's errors are in every language.
bool is_tagged_word(std::string_view cell);
/// Whether it is such a word that no remark looks like, such as #N/A, #NV, #DIV/0! or #NOM?.
bool is_spreadsheet_error(std::string_view cell);

/// "1," is none, as in a file that is a number and a delimiter.
bool is_number_by_either_mark(std::string_view cell);

enum class CellKind : std::uint8_t { number, missing, text };

/// How a file spells its numbers.
///
/// Besides what C reads, a number may have a Unicode minus, Fortran's D exponent, or groups of
/// three digits; true and false are 1 and 0. Each parser gives nothing for any other cell.
struct Notation {
  char decimal = '.';
  /// Whether "1,234" is a whole number when the decimal mark is a point, and the other way round.
  /// A number such as "1,234.5" or "1,234,567" leaves no doubt, and is always read.
  bool has_thousands = false;
  std::vector<std::string> missing{};  ///< Beyond the usual spellings.

  /// Empty, NA, N/A, NaN, null, None, #N/A or <NA> in any case, or one of the user's spellings.
  bool is_missing(std::string_view cell) const;
  /// Complex numbers count as numbers, and so do those with one doubtful thousands mark.
  CellKind classify(std::string_view cell) const;

  /// Correctly rounded. T is float or double.
  template <class T>
  std::optional<T> parse_real(std::string_view cell) const;
  /// Exact. "3.0" and "1e3" count, up to 2^53.
  std::optional<Scalar> parse_integer(std::string_view cell) const;
  /// "1.5", "2j", "1+2i" or "(1+2j)". T is float or double.
  template <class T>
  std::optional<std::complex<T>> parse_complex(std::string_view cell) const;
  /// Writes the number as an element of the dtype. Returns false if the cell has no value there.
  bool parse_element(std::string_view cell, DType dtype, std::byte* element) const;
};

/// The cell, quoted as needed, that holds a column's name. A name that a spreadsheet would run as
/// a formula, or that would be read as a value, gets an apostrophe in front.
std::string encode_name(std::string_view name);
/// The name in a cell of Record::cells; the inverse of encode_name.
std::string decode_name(std::string_view cell);

}  // namespace trine::detail::io
