// The `trine` command, for programs and bindings that offer it. trine.hpp leaves it out.
#pragma once

#include <iosfwd>
#include <span>
#include <string>

#include "trine/export.hpp"

namespace trine::binding {

/// Does what `trine ARGUMENTS...` does, and returns the exit status: 0, 1 for a failure, or 2 for
/// bad arguments. See docs/command.md.
TRINE_API int run_command(std::span<const std::string> arguments, std::ostream& output,
                          std::ostream& errors);

}  // namespace trine::binding
