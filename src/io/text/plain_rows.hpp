// The fast way through rows that hold nothing but plain numbers, which is nearly all of most files.
#pragma once

#include <span>

#include "io/text/records.hpp"

namespace trine::detail::io {

/// Reads the line at the cursor in one pass, if it has exactly the row's number of cells and each
/// is a number as C spells it or, after the first, empty. Otherwise returns false and leaves the
/// cursor for Records, which would have given the same values. T is float or double.
template <class T>
bool read_plain_row(Cursor& cursor, char delimiter, char decimal, std::span<T> row);

}  // namespace trine::detail::io
