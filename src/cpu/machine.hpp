// The tile interpreter.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backend/plan.hpp"
#include "cpu/code.hpp"
#include "cpu/prefetcher.hpp"
#include "cpu/scratch.hpp"
#include "cpu/tiling.hpp"

namespace trine::detail::cpu {

/// One thread's registers for running a code on the tiles of a launch.
///
/// A register names where its value is: in the register's own memory, or in an array that has the
/// right layout. Whether it is uniform is found anew for each tile, so one code suits every
/// broadcast, and an instruction on uniform operands costs one granule.
class Machine {
 public:
  /// `capacity` is the most elements that a tile will have.
  Machine(const Code& code, const Launch& launch, std::int64_t capacity, Scratch& scratch);

  /// The data must be readable up to a whole granule.
  void set_input(std::size_t input, const std::byte* data) {
    registers_[code_.first_input() + input] = {{data, 1}};
  }

  /// Throws the code's faults.
  void run(const Place& place);

  /// A result of the last run, with a value for each element of the tile.
  const std::byte* result(std::size_t position, std::int64_t width, std::byte* spare) const {
    return expand(registers_[code_.results[position]], width, spare);
  }

 private:
  struct Held : Operand {
    std::int64_t is_by_rows = 0;  // 1 if the rows are not packed; `varies` then speaks of one row.
    std::int64_t row_bytes = 0;
  };

  std::byte* granule_of(Register name) const { return homes_ + (name - first_temporary_) * pitch_; }
  std::byte* tile_of(Register name) const { return granule_of(name) + sizeof(Granule); }
  const ArrayArgument& array_of(const Instruction& instruction) const {
    return launch_.arrays[instruction.access.slot];
  }

  std::byte* destination(const Instruction& instruction, const Place& place);
  void use_in_place(const Instruction& instruction, const std::byte* address);
  void compute(const Instruction& instruction, const Place& place);
  void compute_by_rows(const Instruction& instruction, std::byte* result, Tile tile) const;
  void load_by_rows(const Instruction& instruction, const Window& window, Tile tile);
  const std::byte* expand(const Operand& value, std::int64_t width, std::byte* spare) const;
  void load(const Instruction& instruction, const Window& window, Tile tile);
  void gather(const Instruction& instruction, const Place& place);
  void store(const Instruction& instruction, const Place& place);
  bool any_true(const Instruction& instruction) const;

  const Code& code_;
  const Launch& launch_;
  Register first_temporary_;
  std::int64_t pitch_;
  Held* registers_;
  std::byte* homes_;  // For each temporary and one spare: a granule, then a tile.
  std::int64_t count_ = 0;
  Prefetcher prefetcher_;
};

}  // namespace trine::detail::cpu
