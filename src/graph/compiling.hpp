// Getting the kernels of a new schedule ready. None of this needs the graph's lock.
#pragma once

#include <cstddef>
#include <deque>

#include "graph/schedule.hpp"
#include "graph/walk.hpp"

namespace trine::detail {

/// A task's launch over blocks that have no memory, to compile or to print.
struct Rehearsal {
  /// Needs the graph's lock. The walk is that of the task's schedule.
  Rehearsal(const Task& task, const Walk& walk);

  std::deque<Storage> blocks;
  Launch launch;
};

/// Gives each task its kernel. If there are rehearsals, one for each task, compiles those that are
/// due side by side. A failure to compile is left for the launch to throw.
void prepare_kernels(Schedule& schedule, const std::deque<Rehearsal>& rehearsals);

/// Notes that running a new schedule had to compile, and warns once if much the same ops keep doing
/// so.
void note_compile(const Schedule& schedule);

}  // namespace trine::detail
