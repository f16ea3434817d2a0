// The order in which einsum contracts its operands.
#pragma once

#include <cstddef>
#include <vector>

#include "ops/einsum/notation.hpp"

namespace trine::detail::einstein {

/// Two tensors to contract. Operands are numbered from 0, and each result takes the next number.
struct Pairing {
  std::size_t first;
  std::size_t second;
  LabelSet kept;  ///< The result's labels: those that the output or another tensor still has.
};

/// The pairings that leave one tensor: those with the fewest multiplications for up to ten
/// operands, and for more the one that shrinks the data most at each step.
std::vector<Pairing> contraction_order(const std::vector<LabelSet>& operands,
                                       const Equation& equation);

}  // namespace trine::detail::einstein
