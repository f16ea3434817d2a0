// Keeping a block's values as they are, for a recording that has it as a constant.
#pragma once

#include <atomic>
#include <memory>

#include "core/storage.hpp"

namespace trine::detail {

class Backend;

/// A block from a CachingAllocator. Unlike foreign memory, only trine decides when it changes.
class PooledStorage : public Storage {
 public:
  using Storage::Storage;

  /// Null for any other block.
  static const PooledStorage* from(const Storage& block) {
    return dynamic_cast<const PooledStorage*>(&block);
  }
  bool is_frozen() const { return freezes_.load(std::memory_order_acquire) > 0; }

 private:
  friend std::shared_ptr<Storage> freeze(Backend& backend, const Storage& block);

  mutable std::atomic<int> freezes_{0};
};

/// A block that has the present values of `block` for as long as the result lives: that one itself
/// if it is pooled, and otherwise a copy. Call it with no recorder set.
std::shared_ptr<Storage> freeze(Backend& backend, const Storage& block);

}  // namespace trine::detail
