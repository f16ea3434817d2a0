#include "capture/slots.hpp"

#include <algorithm>
#include <tuple>
#include <utility>

namespace trine::detail {

namespace {

constexpr std::size_t most_kept_bytes = std::size_t{16} << 20U;

}  // namespace

std::uint32_t SlotPlanner::claim(std::uint32_t block, Slot::Kind kind) {
  if (!slot_of_[block]) {
    const Recorder::Block& logged = log_.blocks()[block];
    slot_of_[block] = static_cast<std::uint32_t>(slots_.size());
    slots_.push_back({kind, logged.backend, logged.bytes, logged.frozen});
  }
  return *slot_of_[block];
}

// A temporary takes the smallest vacant slot that fits, or else enlarges the largest.
void SlotPlanner::place(std::uint32_t block) {
  const Recorder::Block& logged = log_.blocks()[block];
  if (logged.role == Recorder::Role::constant) {
    claim(block, Slot::Kind::constant);
    return;
  }
  const auto best = std::ranges::min_element(vacant_, {}, [&](std::uint32_t slot) {
    const std::size_t bytes = slots_[slot].bytes;
    return std::tuple(slots_[slot].backend != logged.backend, bytes < logged.bytes,
                      std::max(bytes, logged.bytes) - std::min(bytes, logged.bytes));
  });
  if (best == vacant_.end() || slots_[*best].backend != logged.backend) {
    claim(block, Slot::Kind::scratch);
    return;
  }
  slots_[*best].bytes = std::max(slots_[*best].bytes, logged.bytes);
  slot_of_[block] = *best;
  vacant_.erase(best);
}

void SlotPlanner::keep_smallest() {
  std::vector<Slot*> scratch;
  for (Slot& slot : slots_) {
    if (slot.kind == Slot::Kind::scratch) scratch.push_back(&slot);
  }
  std::ranges::stable_sort(scratch, {}, &Slot::bytes);
  std::size_t total = 0;
  for (Slot* slot : scratch) {
    total += slot->bytes;
    if (total <= most_kept_bytes) slot->kind = Slot::Kind::kept;
  }
}

std::vector<Slot> SlotPlanner::finish() {
  std::vector<std::size_t> uses_left(slot_of_.size());
  for (const Recorder::Entry& entry : log_.entries()) {
    for (const std::uint32_t block : entry.command->slots) ++uses_left[block];
  }
  for (const Recorder::Entry& entry : log_.entries()) {
    for (const std::uint32_t block : entry.command->slots) {
      if (!slot_of_[block]) place(block);
    }
    for (std::uint32_t& use : entry.command->slots) {
      const bool is_last = --uses_left[use] == 0;
      use = *slot_of_[use];
      if (is_last && slots_[use].kind == Slot::Kind::scratch) vacant_.push_back(use);
    }
  }
  keep_smallest();
  return std::move(slots_);
}

}  // namespace trine::detail
