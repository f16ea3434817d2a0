// The fast way through rows whose wanted cells are plain numbers, which is nearly all of most
// files.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "io/text/dialect.hpp"

namespace trine::detail::io {

/// Reads a line in one pass if it has exactly the table's number of cells, and each wanted one is a
/// number as C spells it or, after the first, empty. Records would give the same values.
class PlainRows {
 public:
  PlainRows(const Source& source, std::size_t width, std::span<const std::size_t> columns,
            DType dtype);

  /// Writes up to `most` rows of the columns, and returns how many. The cursor stops at the first
  /// line that needs more care.
  std::int64_t read(Cursor& cursor, std::byte* elements, std::int64_t most);
  /// Where the last row that it read begins.
  Cursor last_row() const { return last_row_; }

 private:
  template <class T>
  std::int64_t read_as(Cursor& cursor, std::byte* elements, std::int64_t most);
  template <class T>
  bool read_row(Cursor& cursor);
  bool skip_cell(const char*& place, const char* end) const;

  std::span<const std::size_t> columns_;
  DType dtype_;
  char delimiter_;
  char decimal_;
  bool is_of_use_;
  std::vector<std::uint8_t> is_wanted_;
  std::vector<std::uint64_t> row_;  ///< An element's bytes for each cell.
  std::array<bool, 256> ends_cell_{};
  Cursor last_row_;
};

}  // namespace trine::detail::io
