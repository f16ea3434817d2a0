// The recordings of one captured function.
#include <algorithm>
#include <mutex>
#include <unordered_map>
#include <utility>

#include "trine/capture.hpp"

namespace trine::detail {

// Entries are destroyed after the lock is released, as that may wait for a device.
struct RecordingCache::State {
  struct Kept {
    Entry entry;
    std::uint64_t last_use = 0;
  };
  using Map = std::unordered_map<std::string, Kept>;

  std::mutex mutex;
  Map kept;
  std::uint64_t uses = 0;
};

RecordingCache::RecordingCache() : state_(std::make_shared<State>()) {}

RecordingCache::Entry RecordingCache::find(const std::string& key) const {
  const std::lock_guard lock(state_->mutex);
  const auto found = state_->kept.find(key);
  if (found == state_->kept.end()) return {};
  found->second.last_use = ++state_->uses;
  return found->second.entry;
}

void RecordingCache::store(const std::string& key, Entry entry) const {
  State::Map::node_type dropped;
  const std::lock_guard lock(state_->mutex);
  State::Map& kept = state_->kept;
  dropped = kept.extract(key);
  if (entry.recording == nullptr) return;
  if (kept.size() == Recording::most_kept) {
    dropped = kept.extract(
        std::ranges::min_element(kept, {}, [](const auto& pair) { return pair.second.last_use; }));
  }
  kept[key] = {std::move(entry), ++state_->uses};
}

std::size_t RecordingCache::size() const {
  const std::lock_guard lock(state_->mutex);
  return state_->kept.size();
}

void RecordingCache::clear() const {
  State::Map dropped;
  const std::lock_guard lock(state_->mutex);
  dropped.swap(state_->kept);
}

}  // namespace trine::detail
