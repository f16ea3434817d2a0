#include "backend/command_log.hpp"

#include <utility>

#include "backend/frozen.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

Recorder::Sighting& Recorder::sighting_of(const Storage& storage) {
  Sighting& sighting = sightings_[&storage];
  if (sighting.storage.expired()) sighting = {storage.weak_from_this(), std::nullopt};
  return sighting;
}

std::optional<std::uint32_t> Recorder::find(const Storage& storage) const {
  const auto found = sightings_.find(&storage);
  if (found == sightings_.end() || found->second.storage.expired()) return std::nullopt;
  return found->second.position;
}

std::uint32_t Recorder::add_block(Backend& backend, const Storage& storage, Role role) {
  const auto position = static_cast<std::uint32_t>(blocks_.size());
  blocks_.push_back({&backend, storage.bytes(), role, role == Role::input,
                     role == Role::constant ? freeze(backend, storage) : nullptr});
  sighting_of(storage).position = position;
  return position;
}

std::uint32_t Recorder::add_input(Backend& backend, const Storage& storage) {
  return add_block(backend, storage, Role::input);
}

std::uint32_t Recorder::add_temporary(Backend& backend, const Storage& storage) {
  return add_block(backend, storage, Role::temporary);
}

void Recorder::note_allocated(const Storage& storage) { sighting_of(storage).is_writable = true; }

void Recorder::note_uploaded(const Storage& storage) { sighting_of(storage).is_writable = false; }

std::uint32_t Recorder::resolve(Backend& backend, const Use& use) {
  const Sighting& sighting = sighting_of(*use.storage);
  if (use.writes && !sighting.is_writable) {
    fail<Error>("internal error", "captured work writes to memory that it did not make");
  }
  if (!sighting.position) {
    return add_block(backend, *use.storage, use.writes ? Role::temporary : Role::constant);
  }
  if (use.writes) {
    // A routine may bind scratch memory as an input before it has filled it.
    blocks_[*sighting.position].role = Role::temporary;
    blocks_[*sighting.position].frozen.reset();
  }
  return *sighting.position;
}

void Recorder::add(Backend& backend, std::unique_ptr<Command> command, std::span<const Use> uses,
                   const std::function<void()>& run) {
  const RecorderScope unset(nullptr);
  try {
    Entry entry{&backend, std::move(command), {}};
    for (const Use& use : uses) {
      const std::uint32_t position = resolve(backend, use);
      entry.command->slots.push_back(position);
      entry.writes.push_back(use.writes);
      entry.varies |= blocks_[position].varies;
    }
    for (std::size_t i = 0; i < uses.size(); ++i) {
      if (uses[i].writes) blocks_[entry.command->slots[i]].varies = entry.varies;
    }
    run();
    entries_.push_back(std::move(entry));
  } catch (...) {
    forbid_replay();  // The function may catch this, and go on in a way that depends on the data.
    throw;
  }
}

}  // namespace trine::detail
