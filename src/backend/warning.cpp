#include "backend/warning.hpp"

#include <cstdio>

#include "backend/settings.hpp"
#include "core/text.hpp"

namespace trine::detail {

void warn(std::string_view message) {
  if (environment("TRINE_WARNINGS") == "off") return;
  std::fputs(
      text_of("trine: warning: ", message, " TRINE_WARNINGS=off hides this message.\n").c_str(),
      stderr);
}

}  // namespace trine::detail
