// Showing text of any origin on a terminal.
#pragma once

#include <cstddef>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

namespace trine::detail::command {

/// The text with control characters, marks that change the direction of writing, and bytes that are
/// not UTF-8 spelled as \n, \x1b or \u202e.
std::string escaped(std::string_view text);

/// The same for a name, with backslashes doubled, and in quotes if its ends would not show.
std::string shown_name(std::string_view name);

/// Such as "1 array" or "2 arrays".
std::string counted(std::size_t count, std::string_view noun);

using Row = std::vector<std::string>;
/// Aligns the columns. The cells must have been escaped.
void print_rows(std::ostream& output, const std::vector<Row>& rows, std::string_view indent = "");

}  // namespace trine::detail::command
