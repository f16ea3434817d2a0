// Telling of a tensor's values in a few words.
#pragma once

#include <string>

#include "command/display.hpp"
#include "trine/tensor.hpp"

namespace trine::detail::command {

/// The row, with the titles of with_summary's cells.
Row with_summary_titles(Row row);
/// The row, with the least, the greatest and the mean of the elements that are not NaN, and the
/// number that are. A complex element counts by its magnitude.
Row with_summary(Row row, const Tensor& x);

/// The elements at the edges, in a screenful at most.
std::string preview_of(const Tensor& x);

}  // namespace trine::detail::command
