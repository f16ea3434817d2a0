// The fast way through lines that are two indices and a plain number, as nearly all are.
#pragma once

#include <cstddef>
#include <cstdint>

#include "io/matrix_market/header.hpp"

namespace trine::detail::io {

/// Where a file's entries go.
struct EntryArrays {
  std::int64_t* rows;
  std::int64_t* columns;
  std::byte* values;
  DType dtype;
};

/// Reads entries from `first` on, and returns the number of the next. The cursor stops at the first
/// line that needs more care, or is wrong.
std::int64_t read_plain_entries(Cursor& cursor, const MarketHeader& header, const EntryArrays& to,
                                std::int64_t first);

}  // namespace trine::detail::io
