#include "capture/rewrites.hpp"

#include <algorithm>

namespace trine::detail {

namespace {

template <class Test>
bool writes_any(const Recorder::Entry& entry, const Test& is_meant) {
  for (std::size_t i = 0; i < entry.writes.size(); ++i) {
    if (entry.writes[i] && is_meant(entry.command->slots[i])) return true;
  }
  return false;
}

auto user_of(std::uint32_t block) {
  return [block](const Recorder::Entry& entry) {
    return std::ranges::count(entry.command->slots, block) > 0;
  };
}

}  // namespace

void drop_unused_work(Recorder& log, const std::vector<bool>& is_result) {
  std::vector<bool> is_needed = is_result;
  for (std::size_t i = log.entries().size(); i-- > 0;) {
    Recorder::Entry& entry = log.entries()[i];
    if (entry.varies || writes_any(entry, [&](std::uint32_t block) { return is_needed[block]; })) {
      for (const std::uint32_t block : entry.command->slots) is_needed[block] = true;
    } else {
      entry.command.reset();
    }
  }
  std::erase_if(log.entries(), [](const Recorder::Entry& entry) { return !entry.command; });
}

std::optional<std::uint32_t> drop_copy_of(std::uint32_t argument, Recorder& log,
                                          const std::vector<bool>& is_result) {
  std::vector<Recorder::Entry>& entries = log.entries();
  const auto last = std::find_if(entries.rbegin(), entries.rend(), user_of(argument));
  if (is_result[argument] || last == entries.rend() || !last->is_copy) return std::nullopt;
  const auto copying = std::prev(last.base());
  const std::uint32_t copy = copying->command->slots[copying->writes[0] ? 0 : 1];
  const auto edits_copy = [&](const Recorder::Entry& entry) {
    return writes_any(entry, [&](std::uint32_t block) { return block == copy; });
  };
  if (std::any_of(entries.begin(), copying, user_of(copy)) ||
      std::none_of(copying + 1, entries.end(), edits_copy)) {
    return std::nullopt;
  }
  entries.erase(copying);
  return copy;
}

}  // namespace trine::detail
