// The replacements that are in force, and offering a call to them.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <typeindex>
#include <vector>

#include "trine/device.hpp"

namespace trine::detail {

struct Replacer {
  std::type_index routine;  ///< A struct of trine/extension/routines.hpp.
  Device device;
  bool is_capturable = false;
  std::shared_ptr<const void> function;  ///< A RoutineFunction of that struct.
  std::uint64_t number = 0;
};
using Replacers = std::vector<std::shared_ptr<const Replacer>>;

/// Returns the number that it is given, which is not 0.
std::uint64_t add_replacer(Replacer replacer);
void remove_replacer(std::uint64_t number);

/// Those that are not running on this thread, the newest first.
Replacers available_replacers(std::type_index routine, Device device);

/// Returns what `attempt` does, with the replacer marked as running, and outside any capture that
/// it does not suit.
bool run_replacer(const Replacer& replacer, const std::function<bool()>& attempt);

}  // namespace trine::detail
