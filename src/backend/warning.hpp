// Telling the user of something that only costs speed.
#pragma once

#include <string_view>

namespace trine::detail {

/// Prints whole sentences to the standard error, unless TRINE_WARNINGS is off.
void warn(std::string_view message);

}  // namespace trine::detail
