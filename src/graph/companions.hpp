// The other results that are best computed along with an evaluation's targets.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/graph.hpp"
#include "graph/walk.hpp"

namespace trine::detail {

/// Why nodes are evaluated, which decides what is taken along.
enum class Need : std::uint8_t {
  targets_alone,
  /// The same, after memory ran out: nothing is stored that the targets can do without.
  frugal,
  /// A routine or a shifted view reads them, often in the middle of an expression. This takes along
  /// small results, and the next state of the same loop.
  operand,
  /// The program reads them. This takes along each finished result that has work in common with
  /// them.
  result,
};

/// Appends held nodes of this thread that are outside the walk and have never run.
void find_companions(const Graph& graph, const Walk& walk, Need need, std::vector<Node*>& found);

}  // namespace trine::detail
