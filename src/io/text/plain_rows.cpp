#include "io/text/plain_rows.hpp"

#include <cstring>

#include "io/text/plain_numbers.hpp"

namespace trine::detail::io {

PlainRows::PlainRows(const Source& source, std::size_t width, std::span<const std::size_t> columns,
                     DType dtype)
    : columns_(columns),
      dtype_(dtype),
      delimiter_(source.syntax.delimiter),
      decimal_(source.notation.decimal),
      is_of_use_(std::string_view(",;|\t ").find(delimiter_) != std::string_view::npos &&
                 delimiter_ != decimal_ && source.notation.missing.empty()),
      is_wanted_(width),
      row_(width) {
  for (const std::size_t column : columns) is_wanted_[column] = 1;
  for (const char letter : {delimiter_, source.syntax.comment, '"', '\t', '\r', '\n'}) {
    ends_cell_[static_cast<unsigned char>(letter)] = true;
  }
}

// Returns false if the cell is empty. Whatever stops it early fails the check for a delimiter.
bool PlainRows::skip_cell(const char*& place, const char* end) const {
  const char* const start = place;
  while (place != end && !ends_cell_[static_cast<unsigned char>(*place)]) ++place;
  return place != start;
}

template <class T>
bool PlainRows::read_row(Cursor& cursor) {
  const char* place = cursor.rest.data();
  const char* const end = place + cursor.rest.size();
  const auto skip = [&](char letter) {
    const bool is_there = place != end && *place == letter;
    place += is_there ? 1 : 0;
    return is_there;
  };
  const char delimiter = delimiter_;
  const std::span<std::uint64_t> row = row_;
  for (std::size_t column = 0; column < row.size(); ++column) {
    if (column > 0 && !skip(delimiter)) return false;
    while (place != end && *place == ' ') ++place;
    const bool may_be_empty = column > 0 && delimiter != ' ';
    const bool is_quoted = skip('"');
    if (is_wanted_[column] != 0) {
      T value = 0;
      if (!take_number(place, end, decimal_, may_be_empty, value)) return false;
      std::memcpy(&row[column], &value, sizeof(T));
    } else {
      if (!skip_cell(place, end) && !may_be_empty) return false;
      while (is_quoted && skip(delimiter)) skip_cell(place, end);
    }
    if (is_quoted && !skip('"')) return false;
  }
  skip(delimiter);
  const bool has_return = skip('\r');
  if (!skip('\n') && !has_return && place != end) return false;
  last_row_ = cursor;
  cursor = {{place, end}, cursor.line + 1};
  return true;
}

// Flattened, as the calls would otherwise cost as much as parsing a short number does.
template <class T>
[[gnu::flatten]] std::int64_t PlainRows::read_as(Cursor& cursor, std::byte* elements,
                                                 std::int64_t most) {
  std::int64_t count = 0;
  for (; count < most && read_row<T>(cursor); ++count) {
    for (const std::size_t column : columns_) {
      std::memcpy(elements, &row_[column], sizeof(T));
      elements += sizeof(T);
    }
  }
  return count;
}

std::int64_t PlainRows::read(Cursor& cursor, std::byte* elements, std::int64_t most) {
  if (!is_of_use_) return 0;
  switch (dtype_) {
    case float64: return read_as<double>(cursor, elements, most);
    case float32: return read_as<float>(cursor, elements, most);
    case int64: return read_as<std::int64_t>(cursor, elements, most);
    case int32: return read_as<std::int32_t>(cursor, elements, most);
    case int16: return read_as<std::int16_t>(cursor, elements, most);
    case uint8: return read_as<std::uint8_t>(cursor, elements, most);
    default: return 0;
  }
}

}  // namespace trine::detail::io
