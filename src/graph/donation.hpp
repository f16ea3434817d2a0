// Writing an output over an input that nothing will read again.
#pragma once

#include "graph/graph.hpp"
#include "graph/survey.hpp"

namespace trine::detail {

/// Sets Visit::is_spare on the large stored nodes that only this walk can reach.
void mark_spare_blocks(const Graph& graph, Walk& walk);

/// Sets Task::Block::donor wherever a spare block dies in the task that reads it, and lies as an
/// output does.
void choose_donors(Schedule& schedule, Survey& survey);

}  // namespace trine::detail
