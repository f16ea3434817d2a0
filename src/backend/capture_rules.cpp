#include "backend/capture_rules.hpp"

#include "backend/command_log.hpp"
#include "backend/frozen.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

const Recorder::Block* logged_block(const Storage& storage) {
  const std::optional<std::uint32_t> position = current_recorder->find(storage);
  return position ? &current_recorder->blocks()[*position] : nullptr;
}

}  // namespace

void forbid_captured_read(std::string_view function) {
  if (current_recorder == nullptr) return;
  fail<CaptureError>(function,
                     "a value cannot be read inside a captured function, as no replay would read "
                     "it again; return it and read it outside, or choose with where");
}

void forbid_captured_dynamic_shape(std::string_view function) {
  if (current_recorder == nullptr) return;
  fail<CaptureError>(function,
                     "the result's shape depends on values, which cannot be read inside a captured "
                     "function; keep the shape fixed, as where does, or do this outside");
}

void forbid_captured_transfer(const Storage& source) {
  if (current_recorder == nullptr) return;
  const Recorder::Block* block = logged_block(source);
  if (block == nullptr || !block->varies) return;
  fail<CaptureError>("to",
                     "a value that depends on arguments or draws cannot change device inside a "
                     "captured function; move it before the call");
}

bool may_overwrite(const Storage& block) {
  if (current_recorder != nullptr) {
    const Recorder::Block* logged = logged_block(block);
    return logged != nullptr && logged->role == Recorder::Role::temporary;
  }
  const PooledStorage* pooled = PooledStorage::from(block);
  return pooled == nullptr || !pooled->is_frozen();
}

void note_unspecified(Backend& backend, const Storage& block) {
  if (current_recorder != nullptr) current_recorder->add_temporary(backend, block);
}

}  // namespace trine::detail
