// The way to read a file, from its options and its first records.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/text/cells.hpp"
#include "io/text/records.hpp"
#include "trine/io.hpp"

namespace trine::detail::io {

/// Text and the way to read it.
struct Source {
  const std::string& path;
  Cursor cursor;
  Syntax syntax;
  Notation notation;

  Records records() const { return {path, cursor, syntax}; }
  /// Such as "line 3 ('4,5')", for a message.
  std::string describe(const Record& record) const;
};

/// Enough to get past a long preamble, and little enough to cost nothing beside a large file.
inline constexpr std::size_t sample_records = 400;

/// The first records of a source, from which its shape is judged.
struct Sample {
  std::vector<Record> records;
  std::vector<bool> has_number;  ///< For each record.
  std::size_t width = 1;         ///< The commonest count of cells in the records with a number.
  bool has_stray_quote = false;  ///< Whether it stopped at one.
};

/// Calls `visit` with each record that has a number and the commonest width.
template <class Visitor>
void for_each_usual_row(const Sample& sample, Visitor visit) {
  for (std::size_t row = 0; row < sample.records.size(); ++row) {
    const Record& record = sample.records[row];
    if (sample.has_number[row] && record.cells.size() == sample.width) visit(record);
  }
}

/// Stops before a quote that is never closed, as that may be down to a wrong delimiter.
Sample take_sample(const Source& source);

/// The text past the lines to skip, with what the options leave open filled in. Throws ValueError
/// for bad options, and FormatError if the delimiter is in doubt. The options must outlive the
/// result.
Source detect_dialect(const std::string& path, std::string_view text, const LoadOptions& options);

}  // namespace trine::detail::io
