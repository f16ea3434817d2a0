// The tile interpreter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "backend/plan.hpp"
#include "cpu/arrangement.hpp"
#include "cpu/code.hpp"
#include "cpu/outflow.hpp"
#include "cpu/prefetcher.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tiling.hpp"

namespace trine::detail::cpu {

/// One thread's registers for running a code on the tiles of a launch.
///
/// A register names where its value is: in the register's own memory, or in an array that has the
/// right layout. Whether the value repeats along the rows or the columns is found anew for each
/// tile, so one code suits every broadcast, and what repeats is computed once.
class Machine {
 public:
  /// `block_tiles` is the number of tiles in each sweep.
  Machine(const Arrangement& arrangement, const Launch& launch, std::int64_t block_tiles,
          Scratch& scratch);

  /// The data must be readable up to a whole granule.
  void set_input(std::size_t input, const std::byte* data) {
    registers_[code_.first_input() + input].value = {data, 1};
  }

  /// These two throw the code's faults.
  void run(std::size_t segment, const Place& place) {
    if (const Segment& part = code_.segments[segment]; part.begin != part.end) {
      begin_tile(place);
      execute(part, place, false);
    }
  }
  /// Runs a sweep's element steps on the tile that has the given number within its block.
  void sweep(std::size_t number, const Place& place, std::int64_t tile);

  /// Must follow the last sweep, for the outputs to be whole.
  void finish();

  /// A result of the last run.
  Window result(std::size_t position, std::int64_t width) const {
    return window_of(registers_[code_.results[position]].value, width);
  }
  /// What that result has yet to be multiplied by, if anything.
  std::optional<Window> factor(std::size_t position, std::int64_t width) const {
    const Register name = code_.factors[position];
    return name != 0 ? std::optional(window_of(registers_[name].value, width)) : std::nullopt;
  }

 private:
  struct Held {
    Operand value;
    std::byte* home;  // A granule, then a tile, then a spare granule.
  };

  // What a launch that overwrites a block which it loads must not do with an array.
  enum class Care : std::uint8_t {
    none,
    never_past_tile,  // Another thread may be writing there.
    never_in_place,
  };

  // The tile that a sweep's steady steps last ran on.
  struct Stamp {
    std::int64_t position;
    std::int64_t rows;
    std::int64_t columns;

    friend bool operator==(const Stamp&, const Stamp&) = default;
  };

  // The state of a rare branch.
  struct Narrowing {
    std::int32_t* lanes;         // Those that take it.
    Held* others;                // What its shared registers change places with.
    std::int64_t outer_columns;  // 0 if it runs on all lanes this time.
  };

  // Where in its own memory a register is to be filled.
  struct Room {
    std::byte* data;
    std::int64_t pitch;
    Tile tile;
  };

  const ArrayArgument& array_of(const Instruction& instruction) const {
    return launch_.arrays[instruction.access.slot];
  }
  Window window_of(const Operand& value, std::int64_t width) const {
    const std::int64_t row_stride =
        is_by_rows_ ? value.row_bytes >> (width == 8 ? 3U : 2U) : value.varies * tile_.columns;
    return {const_cast<std::byte*>(value.data), row_stride, value.varies};
  }
  // Whether loops can step through the window as it lies.
  bool fits_loops(const Window& window, std::int64_t parts = 1) const {
    return window.column_stride == parts &&
           (is_by_rows_ || tile_.rows == 1 || window.row_stride == parts * tile_.columns);
  }
  Operand operand_at(const Window& window, std::int64_t width) const {
    return {window.address, 1, is_by_rows_ ? window.row_stride * width : 0};
  }

  void find_overwritten_arrays();
  void open_outflows(const Streams& streams, Scratch& scratch);
  void prepare_narrowings(std::int64_t capacity, std::int64_t pitch, Scratch& scratch);
  void begin_tile(const Place& place);
  Stamp stamp_of(const Place& place) const;
  void execute(const Segment& segment, const Place& place, bool prefetches);

  Room claim(const Instruction& instruction, bool varies, bool has_rows);
  void compute(const Instruction& instruction, const Place& place, bool prefetches);
  void add_terms(const Instruction& instruction, const Place& place, bool prefetches);
  Rows rows_for(const Instruction& instruction, bool prefetches);
  template <class Run>
  bool write_in_array(const Instruction& instruction, const Place& place, Rows rows,
                      const Run& run);
  bool compute_in_array(const Instruction& instruction, const Place& place, const Rows& rows);
  void compute_repeating(const Instruction& instruction, bool varies, bool has_rows);
  bool can_read_in_place(const Instruction& instruction, const Window& window) const;
  void load(const Instruction& instruction, const Window& window);
  void load_record(const Instruction* fields, const Place& place);
  void number(const Instruction& instruction, const Place& place);
  void repeat(const Instruction& instruction, const Place& place);
  void gather(const Instruction& instruction, const Place& place);
  bool gather_stretch(const Instruction& instruction, const Window& window);
  void gather_rows(const Instruction& instruction, Window window);
  void store(const Instruction& instruction, const Place& place);
  void stream(Outflow& outflow, const Window& window, const Window& value,
              std::int64_t width) const;
  void store_record(const Instruction* fields, const Place& place);
  void narrow(const Instruction& instruction);
  void widen(const Instruction& instruction);
  bool any_true(const Instruction& instruction) const;

  const Code& code_;
  const Launch& launch_;
  Held* registers_;
  std::byte* spare_;
  Held* kept_ = nullptr;          // The kept registers of each tile, if a block has several.
  Care* cares_;                   // For each slot.
  Stamp* stamps_;                 // For each sweep.
  Outflow** outflows_ = nullptr;  // For each slot, if any output bypasses the caches.
  Narrowing* narrowings_ = nullptr;
  Prefetcher prefetcher_;

  Tile tile_;
  bool is_by_rows_ = false;
  Tile shape_;               // As loops see the tile: one row unless it is by rows.
  std::int64_t padded_ = 0;  // Its columns, rounded up to whole granules.
};

}  // namespace trine::detail::cpu
