// Keeping the pending graph, and the memory that it holds on to, bounded.
#pragma once

#include "graph/graph.hpp"

namespace trine::detail {

/// Evaluates old nodes if too many are pending, and held nodes if they keep more memory alive than
/// this device can spare. Call after adding a node. May release and regain the lock.
void keep_bounded(Graph& graph, Backend& backend);

}  // namespace trine::detail
