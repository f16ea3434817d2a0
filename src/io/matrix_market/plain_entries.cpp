#include "io/matrix_market/plain_entries.hpp"

#include "io/text/plain_numbers.hpp"

namespace trine::detail::io {

namespace {

// T is void for a pattern.
template <class T>
[[gnu::flatten]] std::int64_t read_plain_entries_as(Cursor& cursor, const MarketHeader& header,
                                                    const EntryArrays& to, std::int64_t entry) {
  const char* place = cursor.rest.data();
  const char* const end = place + cursor.rest.size();
  const auto skip = [&](char letter) {
    const char* const start = place;
    while (place != end && *place == letter) ++place;
    return place != start;
  };
  const auto take_index = [&](std::int64_t extent, std::int64_t& index) {
    if (!take_number(place, end, '.', false, index) || index < 1 || index > extent) return false;
    --index;
    return true;
  };
  for (; entry < header.entries; ++entry) {
    skip(' ');
    if (!take_index(header.rows, to.rows[entry]) || !skip(' ') ||
        !take_index(header.columns, to.columns[entry])) {
      break;
    }
    if constexpr (!std::is_void_v<T>) {
      T& value = reinterpret_cast<T*>(to.values)[entry];
      if (!skip(' ') || !take_number(place, end, '.', false, value)) break;
    }
    if (place != end && *place == '\r') ++place;
    if (place == end || *place != '\n') break;
    ++place;
    cursor = {{place, end}, cursor.line + 1};
  }
  return entry;
}

}  // namespace

std::int64_t read_plain_entries(Cursor& cursor, const MarketHeader& header, const EntryArrays& to,
                                std::int64_t first) {
  if (header.mirroring == Mirroring::skew_symmetric) return first;
  if (header.field == MarketField::pattern)
    return read_plain_entries_as<void>(cursor, header, to, first);
  switch (to.dtype) {
    case float64: return read_plain_entries_as<double>(cursor, header, to, first);
    case float32: return read_plain_entries_as<float>(cursor, header, to, first);
    case int64: return read_plain_entries_as<std::int64_t>(cursor, header, to, first);
    default: return first;
  }
}

}  // namespace trine::detail::io
