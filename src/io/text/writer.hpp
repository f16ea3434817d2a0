// Writing delimited text.
#pragma once

#include <string>
#include <vector>

#include "trine/tensor.hpp"

namespace trine::detail::io {

/// Writes a matrix, or a vector as one column, in the fewest digits that read back exactly. Throws
/// ValueError for another shape, a wrong number of names, or a delimiter that load would not find.
void write_text(const std::string& path, const Tensor& x, const std::vector<std::string>& names,
                char delimiter);

}  // namespace trine::detail::io
