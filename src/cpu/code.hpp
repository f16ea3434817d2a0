// Tile code: the list of loops that a scalar program becomes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "cpu/loops/loops.hpp"
#include "scalar/builder.hpp"

namespace trine::detail::cpu {

enum class Action : std::uint8_t {
  compute,
  load,
  number,  ///< A plan's iota.
  gather,  ///< Operand 0 holds i64 indices.
  store,   ///< Has an operand for each part.
  fault,
  jump,
  jump_unless,  ///< Taken if operand 0 is false for the whole tile.
  constant,     ///< These two name a register that is set from outside, and are never run.
  input,
};

/// One part of each element of a launch's array or constant.
struct Access {
  std::uint16_t slot = 0;
  Format format = Format::bits32;
  std::uint8_t part = 0;
  std::uint8_t parts = 1;  ///< 2 for a complex dtype.

  /// Whether a register has the same layout as the array, so that the array can stand in for one.
  bool is_plain() const { return format >= Format::bits32 && parts == 1; }
};

/// A scalar program, and the meanings of its external instructions.
struct Source {
  struct External {
    Action action;
    Access access;
  };

  Source();
  scalar::Value emit(Action action, scalar::Type type, Access access = {},
                     std::initializer_list<scalar::Value> operands = {});

  scalar::Builder builder;
  std::vector<External> externals;
  scalar::Values results;  ///< What the caller reads after a run.
};

using Register = std::uint32_t;

struct Instruction {
  Action action = Action::compute;
  scalar::Opcode opcode = scalar::Opcode::external;
  scalar::Type type = scalar::Type::none;
  bool is_stored = false;  ///< A computed value that may go straight to `access`.
  bool feeds_only_loops = false;
  Access access{};
  Register result = 0;  ///< For a jump, the next instruction's position; for a fault, the Fault.
  std::array<Register, 4> operands{};
  std::array<std::uint8_t, 4> widths{};  ///< Of the operands' elements.
  Loop loop = nullptr;  ///< For a store, the loop that lays its operands out as in the array.
  const Transfers* transfers = nullptr;

  /// Whether a load leaves a tile unpacked, for the loops to take row by row.
  bool loads_by_rows(const Window& window, Tile tile) const {
    return feeds_only_loops && access.is_plain() &&
           (window.column_stride == 0 || window.column_stride == 1) && tile.columns >= 128 &&
           tile.columns % granule == 0;
  }
};

struct alignas(64) Granule {
  std::array<std::byte, granule * 8> bytes;
};

/// The registers are numbered literals first, then constants, inputs and temporaries. An unused
/// operand is register 0.
struct Code {
  std::vector<Instruction> instructions;
  std::vector<Granule> literals;
  std::vector<Instruction> constants;
  std::int64_t loops = 0;  ///< The compute instructions.
  Register inputs = 0;
  Register temporaries = 0;
  std::vector<Register> results;
  AnyTrue any_true = nullptr;
  std::map<std::size_t, std::string> formulas;  ///< Of the compound instructions, by position.

  std::int64_t width = 4;  ///< The bytes of the widest element in a register.
  double cycles = 0;       ///< A rough cost for each element.

  Register first_input() const { return static_cast<Register>(literals.size() + constants.size()); }
  Register first_temporary() const { return first_input() + inputs; }
  /// The most elements that a tile may have for the registers to stay in the L1 cache.
  std::int64_t capacity() const;
  /// A rough cost of running it on a tile.
  double cycles_for(Tile tile) const {
    return 40 + 12.0 * static_cast<double>(instructions.size()) +
           cycles * (static_cast<double>(tile.size()) + granule / 2.0);
  }
};

/// Simplifies the program, finds its loops and assigns registers.
Code assemble(const Source& source);

/// One line for each instruction.
std::string to_string(const Code& code);

}  // namespace trine::detail::cpu
