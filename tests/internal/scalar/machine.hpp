// A plain interpreter of the scalar IR that can take the liberties that a GPU takes.
#pragma once

#include <functional>
#include <ostream>
#include <span>

#include "internal/scalar/arithmetic.hpp"
#include "scalar/element.hpp"
#include "support/op_case.hpp"

namespace trine::test {

inline void PrintTo(const Machine& machine, std::ostream* stream) { *stream << machine.name; }

using Formula = std::function<detail::scalar::Element(std::span<const detail::scalar::Element>)>;

/// The formula on each element of the lists, with the operands converted to `operand_dtypes`.
/// Throws if the program breaks a rule of program.hpp, or uses 64-bit types for narrower dtypes.
Exacts run(const Machine& machine, const Formula& formula, const Signature& signature,
           std::span<const DType> operand_dtypes, const OperandLists& operands);

}  // namespace trine::test
