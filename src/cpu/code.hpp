// Tile code: the list of loops that a scalar program becomes.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cpu/loops/loops.hpp"
#include "cpu/loops/sum_loops.hpp"
#include "scalar/builder.hpp"

namespace trine::detail::cpu {

enum class Action : std::uint8_t {
  compute,
  sum,  ///< A weighted sum, which has more operands than an instruction holds.
  load,
  number,  ///< A plan's iota.
  gather,  ///< Operand 0 holds i32 or i64 indices.
  repeat,  ///< Operand 0 has a value for each row of the space, which is repeated along that row.
  store,   ///< Has an operand for each part.
  fault,
  jump,
  jump_unless,  ///< Taken if operand 0 is false for the whole tile.
  narrow,       ///< These two enclose a rare branch, whose condition is operand 0 of the first.
  widen,
  constant,  ///< These two name a register that is set from outside, and are never run.
  input,
  result,   ///< These three are no instructions. The caller reads operand 0 when the segment ends.
  summand,  ///< A float result that the caller can also take as two factors.
  end_segment,
};

/// One part of each element of a launch's array or constant.
struct Access {
  std::uint16_t slot = 0;
  Format format = Format::bits32;
  std::uint8_t part = 0;
  std::uint8_t parts = 1;  ///< 2 for a complex dtype.
  /// Of the record that the array is a field of. A record's instructions follow one another.
  std::uint8_t fields = 1;

  /// Whether a register has the same layout as the array, so that the array can stand in for one.
  bool is_plain() const { return format >= Format::bits32 && parts == 1; }
};

/// A plan's code is a series of segments, three for each sweep over the rows and one after the
/// last. A plan that is not a row plan has one sweep.
enum class Cadence : std::uint8_t {
  block,   ///< Row steps, which run once for a block of rows.
  change,  ///< Element steps that are the same from tile to tile along Tiling::moving_axis.
  tile,    ///< The other element steps.
};

constexpr std::size_t segment_of(std::size_t sweep, Cadence cadence) {
  return 3 * sweep + static_cast<std::size_t>(cadence);
}
constexpr Cadence cadence_of(std::size_t segment) { return static_cast<Cadence>(segment % 3); }

/// A scalar program, and the meanings of its external instructions.
struct Source {
  struct External {
    Action action;
    Access access;
  };

  Source();
  scalar::Value emit(Action action, scalar::Type type, Access access = {},
                     std::initializer_list<scalar::Value> operands = {});
  void add_result(scalar::Value value) { emit(Action::result, scalar::Type::none, {}, {value}); }

  scalar::Builder builder;
  std::vector<External> externals;
};

using Register = std::uint32_t;

/// The parts of a WeightedSum, named by instructions or by registers.
template <class Name>
struct Weight {
  std::optional<Name> number{};  ///< A literal or a constant, or none for 1.
  bool is_negative = false;
};
template <class Name>
struct Term {
  std::optional<Name> value{};  ///< None for 0.
  Weight<Name> weight{};
};
template <class Name>
struct Sum {
  std::vector<Term<Name>> terms{};
  Weight<Name> scale{};
  SumShape shape{};
  SumLoop loop = nullptr;
};

/// How far a tile has come through the loops of all its sweeps, by their estimated costs.
using Progress = std::int32_t;
inline constexpr Progress all_progress = 1 << 16;

struct Instruction {
  Action action = Action::compute;
  scalar::Opcode opcode = scalar::Opcode::external;
  scalar::Type type = scalar::Type::none;
  bool is_stored = false;  ///< A computed value that may go straight to `access`.
  bool is_only_stored = false;
  std::uint8_t width = 4;  ///< Of the result's elements, or of those that are stored.
  std::array<std::uint8_t, 4> operand_widths{};
  Access access{};
  /// For a jump, the next instruction's position; for a fault, the Fault; for a rare branch, its
  /// number.
  Register result = 0;
  std::array<Register, 4> operands{};
  Progress after = 0;
  std::uint32_t sum = 0;  ///< Its number in Code::sums.
  Loop loop = nullptr;    ///< For a store, the loop that lays its operands out as in the array.
  const Transfers* transfers = nullptr;

  bool computes() const { return action == Action::compute || action == Action::sum; }
};

/// An instruction that moves or makes a tile. Its times are in the order in which one element
/// meets them.
struct Traffic {
  Action action;
  Access access;
  bool is_for_rows;
  scalar::Id begins;  ///< For a store, when its operand is computed.
  scalar::Id ends;    ///< When a loaded value is last read, or a store runs.
};

struct Segment {
  Register begin = 0;
  Register end = 0;
  Progress before = 0;
  Progress after = 0;
};

/// A register that a rare branch takes from the code around it.
struct SharedRegister {
  Register name;
  std::uint8_t width;
  bool is_assigned;
};

/// The bytes in registers for each element.
struct Footprints {
  std::int64_t all = 0;
  /// Less those of the arrays that sums read. In place they overlap, and need not stay in the
  /// cache.
  std::int64_t in_place = 0;
};

struct alignas(64) Granule {
  std::array<std::byte, granule * 8> bytes;
};

/// The registers are numbered literals first, then constants, inputs and temporaries. An unused
/// operand is register 0. The first temporaries are kept from one sweep to a later one, and so
/// exist once for each tile of a block.
struct Code {
  std::vector<Instruction> instructions;
  std::vector<Segment> segments;
  std::vector<Granule> literals;
  std::vector<Instruction> constants;
  std::vector<Traffic> traffic;
  std::vector<Traffic> stores;  ///< That part of the traffic.
  std::vector<std::vector<SharedRegister>> rare_branches;
  Register inputs = 0;
  Register temporaries = 0;
  Register kept = 0;
  std::vector<Register> results;
  std::vector<Register> factors;  ///< For each result, what it has yet to be multiplied by, or 0.
  std::vector<Sum<Register>> sums;
  AnyTrue any_true = nullptr;
  std::map<std::size_t, std::string> formulas;  ///< Of the compound instructions, by position.
  std::int64_t width = 4;                       ///< The bytes of the widest element in a register.

  // These are of the element steps alone. The costs count a loop's body by its likely trips.
  std::int64_t loops = 0;  ///< The compute instructions that run for every tile.
  Footprints footprint;
  double cycles = 0;              ///< A rough cost for each element.
  double cycles_per_tile = 40;    ///< Whatever its size.
  double cycles_per_partial = 0;  ///< For each of the rows that a tile adds to.

  Register first_input() const { return static_cast<Register>(literals.size() + constants.size()); }
  Register first_temporary() const { return first_input() + inputs; }
  std::size_t sweeps() const { return segments.size() / 3; }
  /// A rough cost of running it on a tile.
  double cycles_for(Tile tile) const {
    return cycles_per_tile + cycles * (static_cast<double>(tile.size()) + granule / 2.0);
  }
};

/// Simplifies the program, finds its loops and assigns registers.
Code assemble(const Source& source);

/// One line for each instruction.
std::string to_string(const Code& code);

}  // namespace trine::detail::cpu
