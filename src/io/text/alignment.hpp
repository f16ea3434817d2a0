// What the places of the cells in their lines show, where the cells alone do not match a header.
#pragma once

#include <optional>

#include "io/text/survey.hpp"

namespace trine::detail::io {

/// The line as a header of the table's width, if it has no name for the rows' labels, as R and
/// pandas print it, or has names of several words between wider gaps. `row` lies below it.
std::optional<Record> align_header(const Survey& survey, const Record& line, const Record& row);

/// Whether the line is set out in columns between blanks, but not in as many as the rows have
/// cells.
bool has_other_columns(const Survey& survey, const Record& line, const Record& row);

/// Between blanks, an empty cell leaves nothing but a wider gap. Throws FormatError if the line
/// could name more columns than the rows have cells, and the rows have such gaps.
void forbid_empty_cells(const Survey& survey, const Record& line, RecordSpan rows);

}  // namespace trine::detail::io
