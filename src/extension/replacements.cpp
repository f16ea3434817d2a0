#include "extension/replacements.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "backend/command_log.hpp"
#include "backend/interception.hpp"
#include "backend/running_replacer.hpp"
#include "core/brief_mutex.hpp"
#include "core/lasting.hpp"

namespace trine::detail {

namespace {

struct ReplacerList {
  static ReplacerList& instance() {
    return lasting([] { return ReplacerList(); });
  }

  void note_change() {
    ++changes;
    replacement_epoch = newest_first.empty() ? 0 : changes;
  }

  BriefMutex mutex;
  Replacers newest_first;
  std::uint64_t changes = 0;
};

}  // namespace

std::uint64_t add_replacer(Replacer replacer) {
  const auto added = std::make_shared<Replacer>(std::move(replacer));
  ReplacerList& list = ReplacerList::instance();
  const std::lock_guard lock(list.mutex);
  list.newest_first.insert(list.newest_first.begin(), added);
  list.note_change();
  return added->number = list.changes;
}

void remove_replacer(std::uint64_t number) {
  std::shared_ptr<const Replacer> removed;  // A user's destructor must not run under the lock.
  ReplacerList& list = ReplacerList::instance();
  const std::lock_guard lock(list.mutex);
  const auto found = std::ranges::find(list.newest_first, number, &Replacer::number);
  if (found == list.newest_first.end()) return;
  removed = std::move(*found);
  list.newest_first.erase(found);
  list.note_change();
}

Replacers available_replacers(std::type_index routine, Device device) {
  Replacers found;
  if (replacement_epoch == 0) return found;
  ReplacerList& list = ReplacerList::instance();
  const std::lock_guard lock(list.mutex);
  for (const std::shared_ptr<const Replacer>& each : list.newest_first) {
    if (each->device == device && each->routine == routine &&
        !RunningReplacer::includes(each->number)) {
      found.push_back(each);
    }
  }
  return found;
}

bool run_replacer(const Replacer& replacer, const std::function<bool()>& attempt) {
  const RunningReplacer running(replacer.number);
  if (current_recorder == nullptr) return attempt();
  if (!replacer.is_capturable) {
    current_recorder->forbid_replay();
    const RecorderScope unset(nullptr);
    return attempt();
  }
  try {
    return attempt();
  } catch (...) {
    current_recorder->forbid_replay();  // The captured function may catch this and go on.
    throw;
  }
}

}  // namespace trine::detail
