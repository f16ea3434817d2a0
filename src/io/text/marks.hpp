// Working out whether a point or a comma marks the decimals.
#pragma once

#include <cstddef>
#include <span>

#include "io/text/outline.hpp"

namespace trine::detail::io {

/// Sets the mark that the first records favour, which is enough to tell numbers from names.
void guess_marks(Source& source);

/// Sets the marks by the cells that are to be read, as a title or another column may hold anything,
/// such as the list "1,2". Throws FormatError if they leave the marks in doubt.
void settle_marks(Source& source, const Outline& outline, std::span<const std::size_t> columns);

}  // namespace trine::detail::io
