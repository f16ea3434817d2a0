// Choosing the columns to read.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "io/text/outline.hpp"
#include "trine/io.hpp"

namespace trine::detail::io {

/// The positions of the columns that the options pick. Sets the table's names and left_out. Throws
/// ValueError for a column that the file lacks or has twice.
std::vector<std::size_t> pick_columns(const std::string& path, const Outline& outline,
                                      const LoadOptions& options, Table& table);

/// Such as "column 2 ('mass')". It counts from 0, as the columns option does.
std::string describe_column(const Outline& outline, std::size_t column);

}  // namespace trine::detail::io
