// Telling the lines above a table from rows that would be lost with them.
#pragma once

#include <cstddef>
#include <optional>

#include "io/text/survey.hpp"

namespace trine::detail::io {

/// How many records lie above the table, if no line has shown itself to be the header. It leaves
/// at least one. Throws FormatError if one could be a row and `has_header` is unset.
std::size_t count_titles(const Survey& survey, std::optional<bool> has_header);

/// Throws FormatError if one of the lines, which are all those above the header, could be a row.
void forbid_rows_above(const Survey& survey, RecordSpan lines);

/// Throws FormatError if the header is nothing but cells such as "-", "<0.1" or "#DIV/0!".
void forbid_placeholders(const Survey& survey, const Record& header);

}  // namespace trine::detail::io
