// How the machine moves tiles between arrays and registers.
#include <algorithm>
#include <cstring>

#include "core/text.hpp"
#include "cpu/machine.hpp"
#include "trine/error.hpp"

namespace trine::detail::cpu {

namespace {

[[noreturn]] void fail_on_index(std::int64_t index, std::int64_t extent) {
  fail<IndexError>("take", "index ", index, " is out of range for an axis of length ", extent);
}

std::int64_t index_at(const std::byte* address, std::int64_t width) {
  std::int64_t index = 0;
  if (width == 8) {
    std::memcpy(&index, address, sizeof(index));
  } else {
    std::int32_t narrow = 0;
    std::memcpy(&narrow, address, sizeof(narrow));
    index = narrow;
  }
  return index;
}

// The position that an index picks.
std::int64_t checked_position(const std::byte* address, std::int64_t width, std::int64_t extent) {
  const std::int64_t index = index_at(address, width);
  if (index < -extent || index >= extent) fail_on_index(index, extent);
  return index < 0 ? index + extent : index;
}

// A tile of records as the fewest rows.
Tile longest_rows(const Window& window, Tile tile) {
  return window.row_stride == window.column_stride * tile.columns ? Tile{1, tile.size()} : tile;
}

}  // namespace

// Loops read whole granules, so perhaps past the end of each row.
inline bool Machine::can_read_in_place(const Instruction& instruction, const Window& window) const {
  if (!instruction.access.is_plain() || !fits_loops(window)) return false;
  if (instruction.action == Action::repeat) return true;
  const Care care = cares_[instruction.access.slot];
  if (shape_.columns == padded_) return care != Care::never_in_place;
  const Storage& storage = *array_of(instruction).storage;
  const std::int64_t room =
      static_cast<std::byte*>(storage.handle()) + storage.bytes() - window.address;
  const std::int64_t reach =
      (shape_.rows - 1) * std::max<std::int64_t>(window.row_stride, 0) + padded_;
  return care == Care::none && reach * instruction.width <= room;
}

void Machine::load(const Instruction& instruction, const Window& window) {
  Held& held = registers_[instruction.result];
  if (window.is_uniform()) {
    instruction.transfers->spread(held.home, window.address);
    held.value = {held.home, 0};
  } else if (can_read_in_place(instruction, window)) {
    held.value = operand_at(window, instruction.width);
  } else {
    const Room room = claim(instruction, window.column_stride != 0, window.row_stride != 0);
    instruction.transfers->pack(room.data, room.pitch, window, room.tile);
  }
}

void Machine::load_record(const Instruction* fields, const Place& place) {
  const std::size_t count = fields->access.fields;
  const std::int64_t width = fields->width;
  Window window = window_at(array_of(*fields), fields->access, place);
  if (window.column_stride == 0 || tile_.columns < granule) {
    for (std::size_t i = 0; i < count; ++i, window.address += width) load(fields[i], window);
    return;
  }
  std::array<std::byte*, Role::max_fields> rows;
  Room room{};
  for (std::size_t i = 0; i < count; ++i) {
    room = claim(fields[i], true, window.row_stride != 0);
    rows[i] = room.data;
  }
  const Tile tile = is_by_rows_ ? room.tile : longest_rows(window, tile_);
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    fields->transfers->split({rows.data(), count}, window.address + row * window.row_stride * width,
                             window.column_stride, tile.columns);
    for (std::size_t i = 0; i < count; ++i) {
      // Stray denormals past the end would slow the loops down.
      const auto surplus = static_cast<std::size_t>((padded_ - shape_.columns) * width);
      if (surplus != 0) std::memset(rows[i] + tile.columns * width, 0, surplus);
      rows[i] += room.pitch * width;
    }
  }
}

void Machine::number(const Instruction& instruction, const Place& place) {
  const Window steps = strides_of(array_of(instruction), {}, place);
  const Room room = claim(instruction, steps.column_stride != 0, steps.row_stride != 0);
  instruction.transfers->number(room.data, offset_at(array_of(instruction), place), steps,
                                {room.tile.rows, room.pitch});
}

void Machine::repeat(const Instruction& instruction, const Place& place) {
  const Operand& rows = registers_[instruction.operands[0]].value;
  Window window = rows.varies != 0 ? strides_of_rows(launch_, place) : Window{};
  window.address = const_cast<std::byte*>(rows.data);
  load(instruction, window);
}

void Machine::gather(const Instruction& instruction, const Place& place) {
  const ArrayArgument& array = array_of(instruction);
  const Operand& indices = registers_[instruction.operands[0]].value;
  const Window window = window_at(array, instruction.access, place);
  if (indices.varies == 0) return gather_rows(instruction, window);
  if (gather_stretch(instruction, window)) return;
  const Picks picks{indices.data, window_of(indices, instruction.operand_widths[0]).row_stride,
                    array.gather_extent, array.gather_stride * instruction.access.parts};
  const Room room = claim(instruction, true, window.row_stride != 0 || indices.row_bytes != 0);
  const Transfers& transfers = *instruction.transfers;
  const auto loop =
      instruction.operand_widths[0] == 8 ? transfers.gather_by_i64 : transfers.gather_by_i32;
  const bool is_one_row = !is_by_rows_ && window.is_uniform();
  if (const auto bad = is_one_row ? loop(room.data, shape_.columns, window, shape_, picks)
                                  : loop(room.data, room.pitch, window, room.tile, picks)) {
    fail_on_index(*bad, picks.extent);
  }
}

// Fails unless every row picks the same stretch of neighbours, as away from the seam of a roll.
// That is a plain load.
bool Machine::gather_stretch(const Instruction& instruction, const Window& window) {
  const ArrayArgument& array = array_of(instruction);
  const Operand& indices = registers_[instruction.operands[0]].value;
  const bool is_one_row = is_by_rows_ ? indices.row_bytes == 0 : tile_.rows == 1;
  if (!is_one_row || window.column_stride != 0 || array.gather_stride != 1) return false;
  const std::int64_t index = index_at(indices.data, instruction.operand_widths[0]);
  const std::int64_t first = index < 0 ? index + array.gather_extent : index;
  if (first < 0 || first > array.gather_extent - tile_.columns ||
      !is_ramp(indices.data, instruction.operand_widths[0], tile_.columns)) {
    return false;
  }
  const std::int64_t parts = instruction.access.parts;
  std::byte* address = window.address + first * parts * width_of(instruction.access.format);
  load(instruction, {address, window.row_stride, parts});
  return true;
}

// For indices that are the same all along a row. Evenly spaced rows are a plain load.
void Machine::gather_rows(const Instruction& instruction, Window window) {
  const ArrayArgument& array = array_of(instruction);
  const Operand& indices = registers_[instruction.operands[0]].value;
  const std::int64_t item = width_of(instruction.access.format);
  const auto offset_of = [&](std::int64_t row) {
    const std::int64_t position = checked_position(
        indices.data + row * indices.row_bytes, instruction.operand_widths[0], array.gather_extent);
    return row * window.row_stride + position * array.gather_stride * instruction.access.parts;
  };
  const std::int64_t first = offset_of(0);
  const std::int64_t spacing = indices.row_bytes != 0 ? offset_of(1) - first : window.row_stride;
  std::int64_t even = indices.row_bytes != 0 ? 2 : tile_.rows;
  while (even < tile_.rows && offset_of(even) == first + even * spacing) ++even;
  if (even == tile_.rows) {
    return load(instruction, {window.address + first * item, spacing, window.column_stride});
  }
  const Room room = claim(instruction, window.column_stride != 0, true);
  for (std::int64_t row = 0; row < tile_.rows; ++row) {
    instruction.transfers->pack(room.data + row * room.pitch * instruction.width, room.pitch,
                                {window.address + offset_of(row) * item, 0, window.column_stride},
                                {1, room.tile.columns});
  }
}

void Machine::store(const Instruction& instruction, const Place& place) {
  Window window = window_at(array_of(instruction), instruction.access, place);
  const Operand& first = registers_[instruction.operands[0]].value;
  if (first.data == window.address) return;
  const std::int64_t parts = instruction.access.parts;
  const std::int64_t width = instruction.width;
  Outflow* outflow = outflows_ != nullptr ? outflows_[instruction.access.slot] : nullptr;
  if (outflow != nullptr && first.varies != 0 && window.column_stride == 1)
    return stream(*outflow, window, window_of(first, width), width);
  if (instruction.access.format >= Format::bits32 && shape_.columns == padded_ &&
      fits_loops(window, parts)) {
    instruction.loop(window.address, first, registers_[instruction.operands[1]].value, first, first,
                     {shape_.rows, padded_, window.row_stride * width});
    return;
  }
  for (std::int64_t part = 0; part < parts; ++part) {
    Window value = window_of(registers_[instruction.operands[part]].value, width);
    if (value.column_stride == 0 && (tile_.size() > granule || value.row_stride != 0)) {
      find_transfers(format_of(instruction.type)).pack(spare_, tile_.columns, value, tile_);
      value = {spare_, tile_.columns, 1};
    }
    instruction.transfers->unpack(window, value.address, value.row_stride, tile_);
    window.address += width_of(instruction.access.format);
  }
}

void Machine::stream(Outflow& outflow, const Window& window, const Window& value,
                     std::int64_t width) const {
  const Tile tile = value.is_packed(tile_) ? longest_rows(window, tile_) : tile_;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    outflow.write(window.address + row * window.row_stride * width,
                  value.address + row * value.row_stride * width, tile.columns * width);
  }
}

void Machine::store_record(const Instruction* fields, const Place& place) {
  const std::span<const Instruction> record(fields, fields->access.fields);
  const auto repeats = [&](const Instruction& field) {
    return registers_[field.operands[0]].value.varies == 0;
  };
  if (tile_.columns < granule || std::ranges::any_of(record, repeats)) {
    for (const Instruction& field : record) store(field, place);
    return;
  }
  const std::int64_t width = fields->width;
  const Window window = window_at(array_of(*fields), fields->access, place);
  const Tile tile = is_by_rows_ ? tile_ : longest_rows(window, tile_);
  std::array<const std::byte*, Role::max_fields> rows;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    for (std::size_t i = 0; i < record.size(); ++i) {
      const Window value = window_of(registers_[record[i].operands[0]].value, width);
      rows[i] = value.address + row * value.row_stride * width;
    }
    fields->transfers->join(window.address + row * window.row_stride * width, window.column_stride,
                            {rows.data(), record.size()}, tile.columns);
  }
}

}  // namespace trine::detail::cpu
