// Finding the header and the first row among the titles at the top of a file.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "io/text/dialect.hpp"

namespace trine::detail::io {

struct Outline {
  Cursor body;                     ///< At the first row.
  std::size_t width = 0;           ///< Without the empty cells that trailing delimiters make.
  std::vector<std::string> names;  ///< One for each column, or none.
  std::vector<bool> is_text;       ///< For each column, whether the first rows hold mostly text.
};

/// Also settles which lines of the source are comments. Throws FormatError if there is no table, or
/// if the header is in doubt.
Outline find_outline(Source& source, std::optional<bool> has_header);

}  // namespace trine::detail::io
