// Telling a header whose names are numbers, such as years, from a row.
#pragma once

#include <cstdint>

#include "io/text/survey.hpp"

namespace trine::detail::io {

/// How much a line of values looks like a header. Rows are now and then `possible` by chance, as
/// "0,1" is over "0.1,0.99", but are hardly ever `likely`.
enum class Likeness : std::uint8_t { none, possible, likely };

/// Of the first of the rows, beside the others.
Likeness likeness_to_header(const Survey& survey, RecordSpan rows);

/// Whether each cell is digits with or without a minus, and has no quotes.
bool holds_bare_integers(const Record& record);

}  // namespace trine::detail::io
