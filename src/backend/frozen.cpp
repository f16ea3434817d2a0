#include "backend/frozen.hpp"

#include "backend/backend.hpp"

namespace trine::detail {

namespace {

std::shared_ptr<Storage> duplicate_block(Backend& backend, Storage& block) {
  std::shared_ptr<Storage> copy = backend.allocator().allocate(block.bytes());
  const Plan plan{{{.kind = StepKind::load, .dtype = uint8},
                   {.kind = StepKind::store, .dtype = uint8, .operand_count = 1, .slot = 1}}};
  Launch launch;
  launch.extents = Shape(block.bytes());
  launch.row_axes = 1;
  launch.arrays = {{.storage = &block, .strides = 1}, {.storage = copy.get(), .strides = 1}};
  launch.simplify();
  backend.run(plan, launch);
  return copy;
}

}  // namespace

std::shared_ptr<Storage> freeze(Backend& backend, const Storage& block) {
  auto& memory = const_cast<Storage&>(block);
  const PooledStorage* pooled = PooledStorage::from(block);
  if (pooled == nullptr) return duplicate_block(backend, memory);
  ++pooled->freezes_;
  return {&memory, [pooled, owner = memory.shared_from_this()](Storage*) { --pooled->freezes_; }};
}

}  // namespace trine::detail
