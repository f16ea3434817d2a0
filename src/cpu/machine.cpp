#include "cpu/machine.hpp"

#include <cstring>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::cpu {

namespace {

[[noreturn]] void fail_on_index(std::int64_t index, std::int64_t extent) {
  fail<IndexError>("take", "index ", index, " is out of range for an axis of length ", extent);
}

[[noreturn]] void raise(scalar::Fault fault) {
  if (fault == scalar::Fault::index_out_of_range)
    fail<IndexError>("take", "an index is out of range");
  fail<ValueError>(
      "pow",
      "an integer cannot be raised to a negative integer power; convert it to a float first");
}

}  // namespace

Machine::Machine(const Code& code, const Launch& launch, std::int64_t capacity, Scratch& scratch)
    : code_(code),
      launch_(launch),
      first_temporary_(code.first_temporary()),
      pitch_(std::int64_t{sizeof(Granule)} + (round_up(capacity, granule) + granule) * code.width),
      registers_(scratch.take<Operand>(first_temporary_ + code.temporaries)),
      homes_(scratch.take((code.temporaries + 1) * pitch_)) {
  Operand* next = registers_;
  for (const Granule& literal : code.literals) *next++ = {literal.bytes.data(), 0};
  auto* granules = scratch.take<Granule>(std::ssize(code.constants));
  for (const Instruction& constant : code.constants) {
    const Access& access = constant.access;
    constant.transfers->spread(granules->bytes.data(), launch.constants[access.slot].bytes.data() +
                                                           access.part * width_of(access.format));
    *next++ = {granules++->bytes.data(), 0};
  }
}

// The output array itself, if the whole granules that a loop writes lie within the tile.
inline std::byte* Machine::destination(const Instruction& instruction, const Place& place) const {
  if (instruction.is_stored && count_ % granule == 0) {
    const Window window = window_at(array_of(instruction), instruction.access, place);
    if (window.is_packed(place.tile)) return window.address;
  }
  return tile_of(instruction.result);
}

inline void Machine::compute(const Instruction& instruction, const Place& place) {
  const Operand& a = registers_[instruction.operands[0]];
  const Operand& b = registers_[instruction.operands[1]];
  const Operand& c = registers_[instruction.operands[2]];
  const std::int64_t varies = a.varies | b.varies | c.varies;
  std::byte* result =
      varies != 0 ? destination(instruction, place) : granule_of(instruction.result);
  if (varies != 0) {
    instruction.loop(result, a, b, c, count_);
  } else {
    // A loop reads a uniform operand's first vectors again and again, and the result may be
    // replacing them. So it walks through this one granule as if it varied.
    instruction.loop(result, {a.data, 1}, {b.data, 1}, {c.data, 1}, granule);
  }
  registers_[instruction.result] = {result, varies};
}

inline void Machine::load(const Instruction& instruction, const Window& window, Tile tile) {
  Operand& result = registers_[instruction.result];
  if (window.is_uniform()) {
    instruction.transfers->spread(granule_of(instruction.result), window.address);
    result = {granule_of(instruction.result), 0};
    return;
  }
  if (instruction.access.is_plain() && window.is_packed(tile)) {
    const Storage& storage = *array_of(instruction).storage;
    const std::int64_t room =
        static_cast<std::byte*>(storage.handle()) + storage.bytes() - window.address;
    if (round_up(count_, granule) * width_of(instruction.type) <= room) {
      result = {window.address, 1};
      return;
    }
  }
  instruction.transfers->pack(tile_of(instruction.result), window, tile);
  result = {tile_of(instruction.result), 1};
}

void Machine::gather(const Instruction& instruction, const Place& place) {
  const ArrayArgument& array = array_of(instruction);
  const Operand& indices = registers_[instruction.operands[0]];
  const std::int64_t extent = array.gather_extent;
  const std::int64_t stride = array.gather_stride * instruction.access.parts;
  Window window = window_at(array, instruction.access, place);
  if (indices.varies == 0) {
    std::int64_t index = 0;
    std::memcpy(&index, indices.data, sizeof(index));
    if (index < -extent || index >= extent) fail_on_index(index, extent);
    window.address +=
        (index < 0 ? index + extent : index) * stride * width_of(instruction.access.format);
    load(instruction, window, place.tile);
    return;
  }
  std::byte* result = tile_of(instruction.result);
  const std::int64_t* bad = instruction.transfers->gather(
      result, window, place.tile, reinterpret_cast<const std::int64_t*>(indices.data), extent,
      stride);
  if (bad != nullptr) fail_on_index(*bad, extent);
  registers_[instruction.result] = {result, 1};
}

inline void Machine::store(const Instruction& instruction, const Place& place) {
  const Window window = window_at(array_of(instruction), instruction.access, place);
  const Operand& value = registers_[instruction.operands[0]];
  if (value.data == window.address) return;
  if (value.varies != 0) {
    instruction.transfers->unpack(window, value.data, place.tile);
  } else if (instruction.access.is_plain() && window.is_packed(place.tile) &&
             count_ % granule == 0) {
    instruction.loop(window.address, value, value, value, count_);
  } else {
    std::byte* spare = tile_of(first_temporary_ + code_.temporaries);
    instruction.loop(spare, value, value, value, count_);
    instruction.transfers->unpack(window, spare, place.tile);
  }
}

bool Machine::any_true(const Instruction& instruction) const {
  const Operand& condition = registers_[instruction.operands[0]];
  return code_.any_true(condition.data, condition.varies != 0 ? count_ : 1);
}

void Machine::run(const Place& place) {
  count_ = place.tile.size();
  const Instruction* first = code_.instructions.data();
  const Instruction* end = first + code_.instructions.size();
  for (const Instruction* next = first; next != end;) {
    const Instruction& instruction = *next++;
    switch (instruction.action) {
      case Action::compute: compute(instruction, place); break;
      case Action::load:
        load(instruction, window_at(array_of(instruction), instruction.access, place), place.tile);
        break;
      case Action::number:
        instruction.transfers->number(tile_of(instruction.result),
                                      offset_at(array_of(instruction), place),
                                      strides_of(array_of(instruction), {}, place), place.tile);
        registers_[instruction.result] = {tile_of(instruction.result), 1};
        break;
      case Action::gather: gather(instruction, place); break;
      case Action::store: store(instruction, place); break;
      case Action::fault:
        if (any_true(instruction)) raise(static_cast<scalar::Fault>(instruction.result));
        break;
      case Action::jump_unless:
        if (!any_true(instruction)) next = first + instruction.result;
        break;
      default: next = first + instruction.result;
    }
  }
}

const std::byte* Machine::result(std::size_t position, std::int64_t width, std::byte* spare) const {
  const Operand& value = registers_[code_.results[position]];
  if (value.varies != 0 || count_ <= granule) return value.data;
  for (std::int64_t i = 0; i < count_; i += granule) {
    std::memcpy(spare + i * width, value.data, static_cast<std::size_t>(granule * width));
  }
  return spare;
}

}  // namespace trine::detail::cpu
