// Shortening a scalar program before it gets registers.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "cpu/code.hpp"

namespace trine::detail::cpu {

/// A scalar instruction, or several that one loop does together.
struct Node {
  scalar::Opcode opcode;
  scalar::Type type;
  scalar::Type
      operand_type;  ///< The first operand's, which a bit cast that was dropped may have set.
  std::array<scalar::Id, 4> operands;
  std::uint64_t immediate;
  Action action = Action::compute;
  Access access{};
  int uses = 0;  ///< 0 if it is not needed.
  Loop compound = nullptr;
  std::string formula{};  ///< For a compound, in terms of its operands a, b, c and d.
  Sum<scalar::Id> sum{};  ///< Takes the place of the operands, for Action::sum.

  template <class Visitor>
  void for_each_operand(const Visitor& visit) const {
    for (const scalar::Id operand : operands) {
      if (operand != scalar::no_id) visit(operand);
    }
    for (const Term<scalar::Id>& term : sum.terms) {
      if (term.value) visit(*term.value);
    }
  }

  /// Whether its value depends on its operands alone.
  bool is_pure() const {
    using enum scalar::Opcode;
    return opcode != external && (opcode < fault || opcode > end_loop);
  }
  bool is_control() const {
    return opcode >= scalar::Opcode::begin_if && opcode <= scalar::Opcode::end_loop;
  }
  bool opens_block() const {
    return opcode == scalar::Opcode::begin_if || opcode == scalar::Opcode::begin_loop;
  }
  bool closes_block() const {
    return opcode == scalar::Opcode::end_if || opcode == scalar::Opcode::end_loop;
  }
};

/// A node for each instruction. Computes equal values once, finds the unused ones, and joins
/// instructions into compounds.
std::vector<Node> simplify(const Source& source);

}  // namespace trine::detail::cpu
