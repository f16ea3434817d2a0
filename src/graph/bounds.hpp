// Keeping the pending graph, and the memory that it holds on to, bounded.
#pragma once

#include "graph/graph.hpp"

namespace trine::detail {

inline constexpr std::size_t nodes_per_kernel = Limits{}.max_operations;

/// The part of keep_bounded that most ops skip.
void enforce_bounds(Graph& graph, const PendingList& list, Backend& backend);

/// Evaluates old nodes if too many are pending, and held nodes if they keep more memory alive than
/// this device can spare. Call after adding a node. May release and regain the lock.
inline void keep_bounded(Graph& graph, const Node& added) {
  if (added.list->young_count >= 2 * nodes_per_kernel || graph.orphan_growth() > 0) {
    enforce_bounds(graph, *added.list, *added.backend);
  }
}

}  // namespace trine::detail
