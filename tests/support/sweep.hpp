// TRINE_SWEEP=<samples> makes the accuracy tests take that many samples and print what they find.
#pragma once

#include <cstddef>
#include <string_view>

#include "support/op_case.hpp"

namespace trine::test {

std::size_t sweep_size(std::size_t usual);

/// Prints the worst error of an inexact op, if TRINE_SWEEP is set.
void report_sweep(std::string_view where, const OpCase& op, DType dtype, const Verdict& verdict);

}  // namespace trine::test
