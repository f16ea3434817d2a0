#include "capture/program.hpp"

#include <algorithm>
#include <utility>

#include "backend/frozen.hpp"
#include "backend/interception.hpp"
#include "backend/interruption.hpp"
#include "capture/rewrites.hpp"
#include "graph/ownership.hpp"
#include "graph/primitives.hpp"
#include "trine/runtime.hpp"

namespace trine::detail {

namespace {

std::size_t byte_offset(const Tensor& x) {
  return static_cast<std::size_t>(TensorAccess::offset(x)) * itemsize(x.dtype());
}

// The block that a result lies in, unless the result is the same on every call.
std::optional<std::uint32_t> changing_block(Recorder& log, const Tensor& result) {
  if (result.size() == 0) return std::nullopt;
  const std::optional<std::uint32_t> block = log.find(*stored_memory(result));
  return block && log.blocks()[*block].role != Recorder::Role::constant ? block : std::nullopt;
}

// A handle keeps a tensor's values as they are, unless its memory is another's.
Tensor lasting(const Tensor& x) {
  return x.size() == 0 || PooledStorage::from(*stored_memory(x)) != nullptr ? x : stored_copy(x);
}

}  // namespace

Tensor part_of(Tensor whole, Layout layout) {
  layout.offset += TensorAccess::offset(whole);
  TensorAccess::set_layout(whole, std::move(layout));
  return whole;
}

RecordedProgram::RecordedProgram(Recorder& log, std::vector<DrawSource> draws,
                                 std::span<const std::optional<std::uint32_t>> argument_blocks,
                                 std::span<const Tensor> results)
    : draws_(std::move(draws)) {
  std::vector<bool> is_result(log.blocks().size());
  for (const Tensor& result : results) {
    if (const auto block = changing_block(log, result)) is_result[*block] = true;
  }
  drop_unused_work(log, is_result);

  SlotPlanner planner(log);
  for (const std::optional<std::uint32_t>& block : argument_blocks) {
    Argument& argument = arguments_.emplace_back();
    if (!block) continue;
    argument.slot = planner.claim(*block, Slot::Kind::argument);
    if (const std::optional<std::uint32_t> copy = drop_copy_of(*block, log, is_result)) {
      planner.join(*copy, *argument.slot);
      argument.is_overwritten = true;
    }
  }
  for (DrawSource& source : draws_) {
    for (DrawSource::Input& input : source.inputs)
      input.block = planner.claim(input.block, Slot::Kind::kept);
  }
  for (const Tensor& result : results) {
    const std::optional<std::uint32_t> block = changing_block(log, result);
    add_result(result, block ? std::optional(planner.claim(*block, Slot::Kind::result)) : block);
  }
  slots_ = planner.finish();
  places_.resize(slots_.size());
  prepare_replays(log);
}

void RecordedProgram::add_result(const Tensor& result, std::optional<std::uint32_t> slot) {
  const auto first_in_slot = [&](const auto& list) -> std::optional<std::size_t> {
    const auto found = std::ranges::find(list, slot, [](const auto& entry) { return entry.slot; });
    return found != list.end() ? std::optional<std::size_t>(found - list.begin()) : std::nullopt;
  };
  results_.push_back({slot, slot ? Tensor() : lasting(result), TensorAccess::layout(result),
                      result.dtype(), first_in_slot(arguments_), first_in_slot(results_)});
}

void RecordedProgram::prepare_replays(Recorder& log) {
  std::vector<Recorder::Entry>& entries = log.entries();
  while (!entries.empty()) {
    Backend& backend = *entries[0].backend;
    Commands commands;
    for (Recorder::Entry& entry : entries) {
      if (entry.backend == &backend) commands.push_back(std::move(entry.command));
    }
    std::erase_if(entries, [](const Recorder::Entry& entry) { return !entry.command; });
    replays_.push_back(backend.prepare_replay(std::move(commands)));
  }
}

// The commands take each argument to be contiguous, and as well aligned as a block.
void RecordedProgram::make_bindable(std::span<Tensor> arguments) const {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments_[i].slot) continue;
    const std::size_t alignment = slots_[*arguments_[i].slot].backend->place_alignment();
    if (!arguments[i].is_contiguous() || byte_offset(arguments[i]) % alignment != 0) {
      arguments[i] = pending_copy(arguments[i]);
    }
  }
  eval(arguments);
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (arguments_[i].is_overwritten) make_writable(arguments[i]);
  }
}

void RecordedProgram::find_memory(std::span<const Tensor> arguments) {
  for (std::size_t i = 0; i < arguments.size(); ++i) {
    if (!arguments_[i].slot) continue;
    slots_[*arguments_[i].slot].memory = stored_memory(arguments[i]);
    places_[*arguments_[i].slot].offset = byte_offset(arguments[i]);
  }
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    slot.backend->allocator().require_own();
    if (!slot.memory) slot.memory = slot.backend->allocator().allocate(slot.bytes);
    places_[i].storage = slot.memory.get();
  }
}

bool RecordedProgram::set_counters() {
  for (const DrawSource& source : draws_) {
    const std::optional<std::uint64_t> position = source.take();
    if (!position) return false;
    for (const DrawSource::Input& input : source.inputs) {
      const Slot& slot = slots_[input.block];
      source.upload(*slot.backend, *slot.memory, *position + input.distance);
    }
  }
  return true;
}

std::vector<Tensor> RecordedProgram::gather_results(std::span<const Tensor> arguments) {
  std::vector<Tensor> tensors;
  tensors.reserve(results_.size());
  for (const Result& result : results_) {
    if (!result.slot) {
      tensors.push_back(result.constant);
    } else if (result.argument) {
      tensors.push_back(part_of(arguments[*result.argument], result.layout));
    } else if (result.earlier) {
      tensors.push_back(tensors[*result.earlier]);
      TensorAccess::set_layout(tensors.back(), result.layout);
    } else {
      Slot& slot = slots_[*result.slot];
      const auto& [shape, strides, offset] = result.layout;
      tensors.push_back(
          wrap(*slot.backend, {std::move(slot.memory), result.dtype, shape, strides, offset}));
    }
  }
  return tensors;
}

// From the last, so that the allocator gives the next call the same blocks in the same order.
void RecordedProgram::release_memory() noexcept {
  for (std::size_t i = slots_.size(); i-- > 0;) {
    Slot& slot = slots_[i];
    if (slot.kind != Slot::Kind::constant && slot.kind != Slot::Kind::kept) slot.memory.reset();
  }
}

std::optional<std::vector<Tensor>> RecordedProgram::replay(std::vector<Tensor>& arguments) {
  if (!std::ranges::all_of(draws_, &DrawSource::is_current)) return std::nullopt;
  make_bindable(arguments);
  // A device runs its work in order, so a later call may reuse the slots once this one is queued.
  const std::lock_guard lock(mutex_);
  const auto release = [](RecordedProgram* self) { self->release_memory(); };
  const std::unique_ptr<RecordedProgram, decltype(release)> at_exit(this);
  find_memory(arguments);
  if (!set_counters()) return std::nullopt;
  const Uninterrupted uninterrupted;  // It may write to its arguments in place.
  const InsideRoutine inside;
  for (const std::unique_ptr<Replay>& replay : replays_) replay->run(places_);
  return gather_results(arguments);
}

}  // namespace trine::detail
