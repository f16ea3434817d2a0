// From a file's bytes to text.
#pragma once

#include <string>

#include "io/files.hpp"

namespace trine::detail::io {

/// The rest of the file with no byte-order mark. UTF-16 that has one becomes UTF-8; all other bytes
/// stay as they are. Throws FormatError if the content is not text.
std::string read_characters(InputFile& file);

}  // namespace trine::detail::io
