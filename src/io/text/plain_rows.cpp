#include "io/text/plain_rows.hpp"

#include <fast_float/fast_float.h>

#include <limits>

namespace trine::detail::io {

// Flattened, as the calls would otherwise cost as much as parsing a short number does.
template <class T>
[[gnu::flatten]] bool read_plain_row(Cursor& cursor, char delimiter, char decimal,
                                     std::span<T> row) {
  const fast_float::parse_options options(fast_float::chars_format::general, decimal);
  const char* place = cursor.rest.data();
  const char* const end = place + cursor.rest.size();
  const auto skip = [&](char letter) {
    const bool is_there = place != end && *place == letter;
    place += is_there ? 1 : 0;
    return is_there;
  };
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (column > 0 && !skip(delimiter)) return false;
    while (place != end && *place == ' ') ++place;
    const auto result = fast_float::from_chars_advanced(place, end, row[column], options);
    if (result.ec != std::errc::invalid_argument) {
      place = result.ptr;
    } else if (column > 0 && delimiter != ' ') {
      row[column] = std::numeric_limits<T>::quiet_NaN();
    } else {
      return false;
    }
  }
  skip(delimiter);
  const bool has_return = skip('\r');
  if (!skip('\n') && !has_return && place != end) return false;
  cursor = {{place, end}, cursor.line + 1};
  return true;
}

template bool read_plain_row(Cursor&, char, char, std::span<float>);
template bool read_plain_row(Cursor&, char, char, std::span<double>);

}  // namespace trine::detail::io
