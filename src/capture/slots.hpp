// Sharing out a recording's blocks among as little memory as will do.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "backend/command_log.hpp"

namespace trine::detail {

/// Memory that a replay must find for one block, or for several temporaries in turn.
struct Slot {
  enum class Kind : std::uint8_t {
    argument,
    constant,
    result,   ///< Allocated for each call, and given away.
    kept,     ///< Allocated once, so that small work keeps its addresses.
    scratch,  ///< Allocated for each call.
  };

  Kind kind = Kind::scratch;
  Backend* backend = nullptr;
  std::size_t bytes = 0;
  std::shared_ptr<Storage> memory;
};

class SlotPlanner {
 public:
  explicit SlotPlanner(Recorder& log) : log_(log), slot_of_(log.blocks().size()) {}

  /// The block's slot, which is of that kind and its own, unless it has one already.
  std::uint32_t claim(std::uint32_t block, Slot::Kind kind);
  /// Puts a block in a slot that has been claimed.
  void join(std::uint32_t block, std::uint32_t slot) { slot_of_[block] = slot; }

  /// Gives slots to the other blocks, makes the log's commands refer to slots, and returns them.
  std::vector<Slot> finish();

 private:
  void place(std::uint32_t block);
  void keep_smallest();

  Recorder& log_;
  std::vector<std::optional<std::uint32_t>> slot_of_;
  std::vector<Slot> slots_;
  std::vector<std::uint32_t> vacant_;
};

}  // namespace trine::detail
