// Working out a file's delimiter.
#pragma once

#include <optional>
#include <string>

#include "io/text/dialect.hpp"

namespace trine::detail::io {

/// `decimal` is the user's mark, if any. Throws FormatError if the header allows two readings.
char detect_delimiter(const Source& source, std::optional<char> decimal);

/// Such as "tabs" or "';'", for a message.
std::string describe_delimiter(char delimiter);

}  // namespace trine::detail::io
