// Taking needless commands out of a finished log. `is_result` has a flag for each block.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "backend/command_log.hpp"

namespace trine::detail {

/// Drops the work that leads neither to a result nor to anything that varies, such as converting a
/// list on the host before its upload. Work that varies stays, since it may find a bad index.
void drop_unused_work(Recorder& log, const std::vector<bool>& is_result);

/// A write to an argument is logged as a copy of it, and a write to the copy. If nothing else needs
/// the argument from then on, this drops the copy and returns its block, which the argument's own
/// memory must stand in for.
std::optional<std::uint32_t> drop_copy_of(std::uint32_t argument, Recorder& log,
                                          const std::vector<bool>& is_result);

}  // namespace trine::detail
