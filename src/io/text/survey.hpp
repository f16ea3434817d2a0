// What the first records of a file show of its columns.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "io/text/dialect.hpp"

namespace trine::detail::io {

using RecordSpan = std::span<const Record>;

/// Whether no blank line, comment or row of bare delimiters sets a line apart from the next record.
inline bool adjoins(const Record& line, const Record& next) {
  return line.filled() > 0 && line.line + 1 == next.line;
}

struct Tally {
  std::size_t numbers = 0;
  std::size_t texts = 0;

  void add(CellKind kind) {
    if (kind == CellKind::number) ++numbers;
    if (kind == CellKind::text) ++texts;
  }
};

/// A name may be a number and a row may hold text, so only the columns of numbers tell the two
/// apart.
struct Survey {
  const Source& source;
  Sample sample;
  std::vector<bool> is_text;  ///< For each of the sample's columns, whether it is mostly text.
  std::size_t width = 0;      ///< Of the rows, without trailing empty cells.

  explicit Survey(const Source& text);

  bool has_text_column() const;
  bool fits(const Record& record) const {
    return record.cells.size() >= width && record.filled() <= sample.width;
  }
  /// The record's cells in the columns of numbers, or all of them if it does not fit the table.
  std::vector<std::size_t> telling_columns(const Record& record) const;
  /// Of those cells.
  Tally tally(const Record& record) const;
  bool is_clean_row(const Record& record) const;
};

}  // namespace trine::detail::io
