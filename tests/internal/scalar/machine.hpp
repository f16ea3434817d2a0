// A plain interpreter of the scalar IR that can take the liberties that a GPU takes.
#pragma once

#include <functional>
#include <ostream>
#include <span>
#include <string_view>

#include "scalar/element.hpp"
#include "support/op_case.hpp"

namespace trine::test {

/// None of these machines has an optional opcode, or 64-bit types to spare.
struct Machine {
  std::string_view name;
  /// Whether multiply_add rounds once.
  bool fuses = false;
  /// Whether it flushes subnormal float32 numbers, and its float32 quotients and square roots are
  /// as likely to round the wrong way as the right one.
  bool is_sloppy = false;
};

inline void PrintTo(const Machine& machine, std::ostream* stream) { *stream << machine.name; }

using Formula = std::function<detail::scalar::Element(std::span<const detail::scalar::Element>)>;

/// The formula on each element of the lists, with the operands converted to `operand_dtypes`.
/// Throws if the program breaks a rule of program.hpp.
Exacts run(const Machine& machine, const Formula& formula, const Signature& signature,
           std::span<const DType> operand_dtypes, const OperandLists& operands);

}  // namespace trine::test
