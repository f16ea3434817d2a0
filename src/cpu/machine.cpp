// The machine's control and arithmetic. Its loads and stores are in machine_traffic.cpp.
#include "cpu/machine.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "backend/interruption.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::cpu {

namespace {

[[noreturn]] void raise_fault(scalar::Fault fault) {
  if (fault == scalar::Fault::index_out_of_range)
    fail<IndexError>("take", "an index is out of range");
  if (fault == scalar::Fault::bad_parameter)
    fail<ValueError>("random", "a distribution's parameter is out of range");
  fail<ValueError>(
      "pow",
      "an integer cannot be raised to a negative integer power; convert it to a float first");
}

Operand moved_on(const Operand& operand, std::int64_t bytes) {
  return {operand.data + operand.varies * bytes, operand.varies, operand.row_bytes};
}

}  // namespace

Machine::Machine(const Arrangement& arrangement, const Launch& launch, std::int64_t block_tiles,
                 Scratch& scratch)
    : code_(*arrangement.code),
      launch_(launch),
      registers_(scratch.take<Held>(code_.first_temporary() + code_.temporaries)),
      cares_(scratch.take<Care>(std::ssize(launch.arrays))),
      stamps_(scratch.take<Stamp>(static_cast<std::int64_t>(code_.sweeps()))),
      prefetcher_(arrangement.streams, launch, arrangement.tiling, scratch) {
  Held* next = registers_;
  for (const Granule& literal : code_.literals) next++->value = {literal.bytes.data(), 0};
  std::byte* granules = scratch.take(std::ssize(code_.constants) * granule * code_.width);
  for (const Instruction& constant : code_.constants) {
    const Access& access = constant.access;
    constant.transfers->spread(
        granules, launch.constants[access.slot].bytes.data() + access.part * constant.width);
    next++->value = {granules, 0};
    granules += granule * constant.width;
  }

  const std::int64_t pitch = std::int64_t{sizeof(Granule)} +
                             (round_up(arrangement.capacity, granule) + granule) * code_.width;
  const auto give_homes = [&](Held* first, std::int64_t count) {
    std::byte* homes = scratch.take(count * pitch);
    for (std::int64_t i = 0; i < count; ++i) first[i] = {{nullptr, 0}, homes + i * pitch};
  };
  give_homes(registers_ + code_.first_temporary(), code_.temporaries);
  spare_ = scratch.take(pitch);
  if (!code_.rare_branches.empty()) prepare_narrowings(arrangement.capacity, pitch, scratch);
  if (code_.kept > 0 && block_tiles > 1) {
    kept_ = scratch.take<Held>(block_tiles * code_.kept);
    give_homes(kept_, block_tiles * code_.kept);
  }
  std::fill_n(stamps_, code_.sweeps(), Stamp{});
  find_overwritten_arrays();
  if (!arrangement.streams.bypassing.empty()) open_outflows(arrangement.streams, scratch);
}

void Machine::open_outflows(const Streams& streams, Scratch& scratch) {
  outflows_ = scratch.take<Outflow*>(std::ssize(launch_.arrays));
  std::fill_n(outflows_, launch_.arrays.size(), nullptr);
  for (const std::uint16_t slot : streams.bypassing) {
    outflows_[slot] = new (scratch.take<Outflow>(1)) Outflow;
    cares_[slot] = Care::never_in_place;
  }
}

void Machine::finish() {
  if (outflows_ == nullptr) return;
  for (Outflow* outflow : std::span(outflows_, launch_.arrays.size())) {
    if (outflow != nullptr) outflow->finish();
  }
}

// A loop may write straight to an overwritten array once the old values have had their last use,
// and they may be read in place if that use is before the store.
void Machine::find_overwritten_arrays() {
  std::fill_n(cares_, launch_.arrays.size(), Care::none);
  for (const Traffic& store : code_.stores) {
    const Storage* block = launch_.arrays[store.access.slot].storage;
    for (const Traffic& load : code_.traffic) {
      if (load.action != Action::load || launch_.arrays[load.access.slot].storage != block)
        continue;
      cares_[load.access.slot] =
          load.ends > store.ends ? Care::never_in_place : Care::never_past_tile;
      if (load.ends > store.begins) cares_[store.access.slot] = Care::never_in_place;
    }
  }
}

// The tile is read field by field, as it was stored; see layer.cmake.
void Machine::begin_tile(const Place& place) {
  const std::int64_t rows = place.tile.rows;
  const std::int64_t columns = place.tile.columns;
  tile_ = {rows, columns};
  is_by_rows_ = place.is_by_rows && rows > 1 && columns >= Tiling::long_row;
  shape_ = {is_by_rows_ ? rows : 1, is_by_rows_ ? columns : rows * columns};
  padded_ = round_up(shape_.columns, granule);
}

Machine::Stamp Machine::stamp_of(const Place& place) const {
  std::int64_t position = 0;
  for (std::size_t axis = 0; axis < launch_.extents.size(); ++axis) {
    if (axis != place.moving_axis) position = position * launch_.extents[axis] + place.index[axis];
  }
  return {position, place.tile.rows, place.tile.columns};
}

void Machine::sweep(std::size_t number, const Place& place, std::int64_t tile) {
  if (launch_.is_interruptible) check_for_interruption();
  begin_tile(place);
  Held* kept = registers_ + code_.first_temporary();
  if (kept_ != nullptr) std::copy_n(kept_ + tile * code_.kept, code_.kept, kept);
  const Segment& steady = code_.segments[segment_of(number, Cadence::change)];
  if (steady.begin != steady.end && stamps_[number] != stamp_of(place)) {
    stamps_[number] = stamp_of(place);
    execute(steady, place, false);
  }
  const Segment& rest = code_.segments[segment_of(number, Cadence::tile)];
  const bool prefetches = prefetcher_.is_active();
  if (prefetches) prefetcher_.begin(rest, place);
  execute(rest, place, prefetches);
  if (prefetches) prefetcher_.finish(rest);
  if (kept_ != nullptr) std::copy_n(kept, code_.kept, kept_ + tile * code_.kept);
}

// A result may replace an operand that repeats, so each kind of value lies where a loop that writes
// a larger kind reaches it only after its last read: one row in the last row's place, and a granule
// for each row at the very end.
Machine::Room Machine::claim(const Instruction& instruction, bool varies, bool has_rows) {
  Held& held = registers_[instruction.result];
  const std::int64_t width = instruction.width;
  std::byte* tile = held.home + sizeof(Granule);
  Room room{held.home, granule, {1, granule}};
  if (!is_by_rows_) {
    varies |= std::exchange(has_rows, false);
    if (varies) room = {tile, tile_.columns, tile_};
  } else if (varies) {
    const std::int64_t rows = has_rows ? tile_.rows : 1;
    room = {tile + (tile_.rows - rows) * padded_ * width, padded_, {rows, tile_.columns}};
  } else if (has_rows) {
    room = {tile + (tile_.rows * (padded_ - granule) + granule) * width,
            granule,
            {tile_.rows, granule}};
  }
  held.value = {room.data, varies ? 1 : 0, has_rows ? room.pitch * width : 0};
  return room;
}

[[gnu::always_inline]] inline Rows Machine::rows_for(const Instruction& instruction,
                                                     bool prefetches) {
  Rows rows{shape_.rows, padded_, is_by_rows_ ? padded_ * instruction.width : 0};
  if (prefetches) rows.fetches = prefetcher_.deal(instruction.after, shape_.rows * padded_);
  return rows;
}

// Calls run(address, first column, rows). Rows that are not whole granules take a second run, on a
// last granule that overlaps the one before. No operand lies in the array then, and no later loop
// may read the result, as it would read past the tile.
template <class Run>
[[gnu::always_inline]] inline bool Machine::write_in_array(const Instruction& instruction,
                                                           const Place& place, Rows rows,
                                                           const Run& run) {
  constexpr std::int64_t worth_two_runs = 4 * granule;
  const std::int64_t columns = shape_.columns;
  const bool is_ragged = columns != padded_;
  if (is_ragged && (!instruction.is_only_stored || columns < worth_two_runs)) return false;
  if (cares_[instruction.access.slot] != Care::none) return false;
  const Window window = window_at(array_of(instruction), instruction.access, place);
  if (!fits_loops(window)) return false;
  rows.length = columns & -granule;
  rows.bytes = operand_at(window, instruction.width).row_bytes;
  run(window.address, 0, rows);
  if (is_ragged) {
    const std::int64_t first = columns - granule;
    run(window.address + first * instruction.width, first, {rows.count, granule, rows.bytes});
  }
  registers_[instruction.result].value = {window.address, 1, rows.bytes};
  return true;
}

[[gnu::noinline]] bool Machine::compute_in_array(const Instruction& instruction, const Place& place,
                                                 const Rows& rows) {
  const auto run = [&](std::byte* to, std::int64_t first, const Rows& part) {
    const auto operand = [&](std::size_t i) {
      return moved_on(registers_[instruction.operands[i]].value,
                      first * instruction.operand_widths[i]);
    };
    instruction.loop(to, operand(0), operand(1), operand(2), operand(3), part);
  };
  return write_in_array(instruction, place, rows, run);
}

void Machine::compute_repeating(const Instruction& instruction, bool varies, bool has_rows) {
  std::array<Operand, 4> operands;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    operands[i] = registers_[instruction.operands[i]].value;
    // Read as uniform, an operand that the result replaces would be read again after it is written.
    if (!varies) operands[i].varies = 1;
  }
  const Room room = claim(instruction, varies, has_rows);
  instruction.loop(room.data, operands[0], operands[1], operands[2], operands[3],
                   {room.tile.rows, room.pitch, room.pitch * instruction.width});
}

[[gnu::always_inline]] inline void Machine::compute(const Instruction& instruction,
                                                    const Place& place, bool prefetches) {
  const Operand& a = registers_[instruction.operands[0]].value;
  const Operand& b = registers_[instruction.operands[1]].value;
  const Operand& c = registers_[instruction.operands[2]].value;
  const Operand& d = registers_[instruction.operands[3]].value;
  const bool varies = (a.varies | b.varies | c.varies | d.varies) != 0;
  const bool has_rows = is_by_rows_ && (a.row_bytes | b.row_bytes | c.row_bytes | d.row_bytes) != 0;
  if (!varies || has_rows != is_by_rows_) {
    compute_repeating(instruction, varies, has_rows);
    return;
  }
  const Rows rows = rows_for(instruction, prefetches);
  if (instruction.is_stored && compute_in_array(instruction, place, rows)) return;
  Held& result = registers_[instruction.result];
  std::byte* data = result.home + sizeof(Granule);
  instruction.loop(data, a, b, c, d, rows);
  result.value = {data, 1, rows.bytes};
}

void Machine::add_terms(const Instruction& instruction, const Place& place, bool prefetches) {
  const Sum<Register>& named = code_.sums[instruction.sum];
  const auto weight_of = [&](const Weight<Register>& weight) {
    return WeightedSum::Weight{weight.number ? registers_[*weight.number].value.data : nullptr,
                               weight.is_negative ? -1.0F : 1.0F};
  };
  const std::size_t count = named.terms.size();
  WeightedSum sum;
  sum.scale = weight_of(named.scale);
  bool varies = false;
  bool has_rows = false;
  for (std::size_t i = 0; i < count; ++i) {
    // Register 0 holds zeros.
    const Operand& term = registers_[named.terms[i].value.value_or(0)].value;
    sum.terms[i] = moved_on(term, 0);
    sum.weights[i] = weight_of(named.terms[i].weight);
    varies |= term.varies != 0;
    has_rows |= is_by_rows_ && term.row_bytes != 0;
  }
  if (!varies || has_rows != is_by_rows_) {
    const Room room = claim(instruction, varies, has_rows);
    named.loop(room.data, sum, {room.tile.rows, room.pitch, room.pitch * instruction.width});
    return;
  }
  const Rows rows = rows_for(instruction, prefetches);
  const auto run = [&](std::byte* to, std::int64_t first, const Rows& part) {
    for (std::size_t i = 0; first != 0 && i < count; ++i)
      sum.terms[i] = moved_on(sum.terms[i], first * instruction.width);
    named.loop(to, sum, part);
  };
  if (instruction.is_stored && write_in_array(instruction, place, rows, run)) return;
  Held& result = registers_[instruction.result];
  run(result.home + sizeof(Granule), 0, rows);
  result.value = {result.home + sizeof(Granule), 1, rows.bytes};
}

bool Machine::any_true(const Instruction& instruction) const {
  const auto [data, varies, row_bytes] = registers_[instruction.operands[0]].value;
  for (std::int64_t row = 0; row < (row_bytes != 0 ? shape_.rows : 1); ++row) {
    if (code_.any_true(data + row * row_bytes, varies != 0 ? shape_.columns : 1)) return true;
  }
  return false;
}

void Machine::execute(const Segment& segment, const Place& place, bool prefetches) {
  const Instruction* first = code_.instructions.data();
  const Instruction* end = first + segment.end;
  for (const Instruction* next = first + segment.begin; next != end;) {
    const Instruction& instruction = *next++;
    if (instruction.action == Action::compute) [[likely]] {
      compute(instruction, place, prefetches);
      continue;
    }
    // A jump through the switch's table can cost as much as a load in place does.
    if (instruction.action == Action::load && instruction.access.fields == 1) {
      load(instruction, window_at(array_of(instruction), instruction.access, place));
      continue;
    }
    switch (instruction.action) {
      case Action::load:
        load_record(&instruction, place);
        next += instruction.access.fields - 1;
        break;
      case Action::sum: add_terms(instruction, place, prefetches); break;
      case Action::number: number(instruction, place); break;
      case Action::gather: gather(instruction, place); break;
      case Action::repeat: repeat(instruction, place); break;
      case Action::store:
        if (instruction.access.fields > 1) {
          store_record(&instruction, place);
          next += instruction.access.fields - 1;
        } else {
          store(instruction, place);
        }
        break;
      case Action::fault:
        if (any_true(instruction)) raise_fault(static_cast<scalar::Fault>(instruction.result));
        break;
      case Action::jump_unless:
        if (!any_true(instruction)) next = first + instruction.result;
        break;
      case Action::narrow: narrow(instruction); break;
      case Action::widen: widen(instruction); break;
      default: next = first + instruction.result;
    }
  }
}

}  // namespace trine::detail::cpu
