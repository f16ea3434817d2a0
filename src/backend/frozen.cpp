#include "backend/frozen.hpp"

#include "backend/copy.hpp"

namespace trine::detail {

std::shared_ptr<Storage> freeze(Backend& backend, const Storage& block) {
  auto& memory = const_cast<Storage&>(block);
  const PooledStorage* pooled = PooledStorage::from(block);
  if (pooled == nullptr) {
    const BufferView copy = backend.allocate(uint8, block.bytes());
    copy_view(backend, {{std::shared_ptr<void>(), &memory}, uint8, copy.shape, copy.strides}, copy);
    return copy.storage;
  }
  ++pooled->freezes_;
  return {&memory, [pooled, owner = memory.shared_from_this()](Storage*) { --pooled->freezes_; }};
}

}  // namespace trine::detail
