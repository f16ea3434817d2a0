// Noticing the row of totals with which a spreadsheet closes a table.
#pragma once

#include "io/text/outline.hpp"
#include "trine/tensor.hpp"

namespace trine::detail::io {

/// Throws FormatError if the table's last row, which begins at `last`, sums up the others: by its
/// label, or by its numbers if it has a cell of text or an empty one. `values` are all the rows
/// that were read, on the CPU.
void forbid_closing_totals(const Source& source, const Outline& outline, Cursor last,
                           const Tensor& values);

}  // namespace trine::detail::io
