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
      registers_(scratch.take<Held>(first_temporary_ + code.temporaries)),
      homes_(scratch.take((code.temporaries + 1) * pitch_)),
      prefetcher_(code.loops) {
  Held* next = registers_;
  for (const Granule& literal : code.literals) *next++ = {{literal.bytes.data(), 0}};
  auto* granules = scratch.take<Granule>(std::ssize(code.constants));
  for (const Instruction& constant : code.constants) {
    const Access& access = constant.access;
    constant.transfers->spread(granules->bytes.data(), launch.constants[access.slot].bytes.data() +
                                                           access.part * width_of(access.format));
    *next++ = {{granules++->bytes.data(), 0}};
  }
}

inline void Machine::use_in_place(const Instruction& instruction, const std::byte* address) {
  constexpr std::size_t likely_cached = std::size_t{8} << 20U;
  if (code_.loops >= 3 && array_of(instruction).storage->bytes() > likely_cached) {
    prefetcher_.note(address, count_ * width_of(instruction.type));
  }
}

// The output array itself, if the whole granules that a loop writes lie within the tile.
inline std::byte* Machine::destination(const Instruction& instruction, const Place& place) {
  if (instruction.is_stored && count_ % granule == 0) {
    const Window window = window_at(array_of(instruction), instruction.access, place);
    if (window.is_packed(place.tile)) {
      use_in_place(instruction, window.address);
      return window.address;
    }
  }
  return tile_of(instruction.result);
}

inline void Machine::compute(const Instruction& instruction, const Place& place) {
  const Held& a = registers_[instruction.operands[0]];
  const Held& b = registers_[instruction.operands[1]];
  const Held& c = registers_[instruction.operands[2]];
  const Held& d = registers_[instruction.operands[3]];
  const std::int64_t by_rows = a.is_by_rows | b.is_by_rows | c.is_by_rows | d.is_by_rows;
  const std::int64_t varies = a.varies | b.varies | c.varies | d.varies | by_rows;
  std::byte* result =
      varies != 0 ? destination(instruction, place) : granule_of(instruction.result);
  prefetcher_.step();
  if (by_rows != 0) {
    compute_by_rows(instruction, result, place.tile);
  } else if (varies != 0) {
    instruction.loop(result, a, b, c, d, count_);
  } else {
    // Read as uniform, an operand that the result replaces would be read again after it is written.
    instruction.loop(result, {a.data, 1}, {b.data, 1}, {c.data, 1}, {d.data, 1}, granule);
  }
  registers_[instruction.result] = {{result, varies}};
}

void Machine::compute_by_rows(const Instruction& instruction, std::byte* result, Tile tile) const {
  std::array<Held, 4> operands;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    Held& operand = operands[i] = registers_[instruction.operands[i]];
    if (operand.is_by_rows == 0)
      operand.row_bytes = operand.varies * tile.columns * instruction.widths[i];
  }
  auto& [a, b, c, d] = operands;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    instruction.loop(result + row * tile.columns * width_of(instruction.type), a, b, c, d,
                     tile.columns);
    if (row + 1 == tile.rows) return;
    a.data += a.row_bytes;
    b.data += b.row_bytes;
    c.data += c.row_bytes;
    d.data += d.row_bytes;
  }
}

void Machine::load_by_rows(const Instruction& instruction, const Window& window, Tile tile) {
  const std::int64_t width = width_of(instruction.type);
  if (window.column_stride == 1) {
    registers_[instruction.result] = {{window.address, 1}, 1, window.row_stride * width};
    return;
  }
  // A granule for each row, at the very end of the register, so that a loop which writes to this
  // register reaches each one only after it has been read.
  std::byte* granules =
      tile_of(instruction.result) + (tile.size() + granule - tile.rows * granule) * width;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    instruction.transfers->spread(granules + row * granule * width,
                                  window.address + row * window.row_stride * width);
  }
  registers_[instruction.result] = {{granules, 0}, 1, granule * width};
}

inline void Machine::load(const Instruction& instruction, const Window& window, Tile tile) {
  Held& result = registers_[instruction.result];
  if (window.is_uniform()) {
    instruction.transfers->spread(granule_of(instruction.result), window.address);
    result = {{granule_of(instruction.result), 0}};
    return;
  }
  if (instruction.access.is_plain() && window.is_packed(tile)) {
    const Storage& storage = *array_of(instruction).storage;
    const std::int64_t room =
        static_cast<std::byte*>(storage.handle()) + storage.bytes() - window.address;
    if (round_up(count_, granule) * width_of(instruction.type) <= room) {
      use_in_place(instruction, window.address);
      result = {{window.address, 1}};
      return;
    }
  }
  if (instruction.loads_by_rows(window, tile)) {
    load_by_rows(instruction, window, tile);
    return;
  }
  instruction.transfers->pack(tile_of(instruction.result), window, tile);
  result = {{tile_of(instruction.result), 1}};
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
  registers_[instruction.result] = {{result, 1}};
}

inline void Machine::store(const Instruction& instruction, const Place& place) {
  Window window = window_at(array_of(instruction), instruction.access, place);
  const Operand& first = registers_[instruction.operands[0]];
  if (first.data == window.address) return;
  const std::int64_t parts = instruction.access.parts;
  if (instruction.access.format >= Format::bits32 && count_ % granule == 0 &&
      window.column_stride == parts &&
      (place.tile.rows == 1 || window.row_stride == parts * place.tile.columns)) {
    instruction.loop(window.address, first, registers_[instruction.operands[1]], first, first,
                     count_);
    return;
  }
  std::byte* spare = tile_of(first_temporary_ + code_.temporaries);
  for (std::int64_t part = 0; part < parts; ++part) {
    const Operand& value = registers_[instruction.operands[part]];
    instruction.transfers->unpack(window, expand(value, width_of(instruction.type), spare),
                                  place.tile);
    window.address += width_of(instruction.access.format);
  }
}

bool Machine::any_true(const Instruction& instruction) const {
  const Operand& condition = registers_[instruction.operands[0]];
  return code_.any_true(condition.data, condition.varies != 0 ? count_ : 1);
}

void Machine::run(const Place& place) {
  count_ = place.tile.size();
  prefetcher_.begin_tile();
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
        registers_[instruction.result] = {{tile_of(instruction.result), 1}};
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

const std::byte* Machine::expand(const Operand& value, std::int64_t width, std::byte* spare) const {
  if (value.varies != 0 || count_ <= granule) return value.data;
  for (std::int64_t i = 0; i < count_; i += granule) {
    if (width == 8) {
      std::memcpy(spare + i * 8, value.data, granule * 8);
    } else {
      std::memcpy(spare + i * 4, value.data, granule * 4);
    }
  }
  return spare;
}

}  // namespace trine::detail::cpu
