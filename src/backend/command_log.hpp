// What a capture has run so far: its commands, and the blocks that they use.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "backend/command.hpp"
#include "backend/recorder.hpp"

namespace trine::detail {

class Backend;

/// Work runs as usual while it is recorded. Each command is logged where it reaches its device: as
/// a plan or a routine's call on the CPU, and as a single dispatch or a vendor's call on a GPU.
///
/// Only temporaries are ever written, as may_overwrite sees to.
class Recorder {
 public:
  enum class Role : std::uint8_t {
    input,      ///< Given anew to each replay.
    constant,   ///< It was first seen being read.
    temporary,  ///< It was first seen being written.
  };
  struct Block {
    Backend* backend = nullptr;
    std::size_t bytes = 0;
    Role role = Role::temporary;
    bool varies = false;              ///< Whether its values depend on an input.
    std::shared_ptr<Storage> frozen;  ///< A constant's values.
  };
  struct Use {
    const Storage* storage = nullptr;
    bool writes = false;
  };
  struct Entry {
    Backend* backend = nullptr;
    std::unique_ptr<Command> command;  ///< Its slots are positions among the blocks.
    std::vector<bool> writes;          ///< For each of those.
    bool varies = false;
    bool is_copy = false;  ///< Whether it only makes one block the same as another.
  };

  /// Each of these two returns the position of a block that is new to the log.
  std::uint32_t add_input(Backend& backend, const Storage& storage);
  /// A block whose values are unspecified.
  std::uint32_t add_temporary(Backend& backend, const Storage& storage);
  /// Tells that a block was allocated, and so holds nothing that a write could lose.
  void note_allocated(const Storage& storage);
  /// Tells that the host filled a block, which a replay will not do again.
  void note_uploaded(const Storage& storage);

  /// Calls `run` with no recorder set, and logs `command` as doing the same to the same arrays.
  void add(Backend& backend, std::unique_ptr<Command> command, std::span<const Use> uses,
           const std::function<void()>& run);

  /// The block's position, if it is in the log.
  std::optional<std::uint32_t> find(const Storage& storage) const;
  std::vector<Block>& blocks() { return blocks_; }
  std::vector<Entry>& entries() { return entries_; }

  /// Whether a replay would do what another call of the function would.
  bool is_repeatable() const { return is_repeatable_; }
  void forbid_replay() { is_repeatable_ = false; }

 private:
  struct Sighting {
    std::weak_ptr<const Storage> storage;  // Tells a block from a later one at the same address.
    std::optional<std::uint32_t> position;
    bool is_writable = false;
  };

  Sighting& sighting_of(const Storage& storage);
  std::uint32_t add_block(Backend& backend, const Storage& storage, Role role);
  std::uint32_t resolve(Backend& backend, const Use& use);

  std::unordered_map<const Storage*, Sighting> sightings_;
  std::vector<Block> blocks_;
  std::vector<Entry> entries_;
  bool is_repeatable_ = true;
};

}  // namespace trine::detail
