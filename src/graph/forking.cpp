#include "graph/forking.hpp"

#include <pthread.h>

#include <memory>

#include "backend/registry.hpp"
#include "core/brief_mutex.hpp"
#include "core/lasting.hpp"
#include "graph/evaluate.hpp"

namespace trine::detail {

namespace {

// Not a std::optional, which a fork during the program's exit would find destroyed.
alignas(Graph) constinit std::byte room_for_graph[sizeof(Graph)]{};
constinit Graph* graph_over_fork = nullptr;

void before_fork() {
  overwriting_mutex().lock();
  graph_over_fork = new (room_for_graph) Graph;
  BriefMutex::lock_all();
}

void resume_parent() {
  BriefMutex::unlock_all();
  std::destroy_at(graph_over_fork);
  overwriting_mutex().unlock();
}

void begin_child() {
  BriefMutex::unlock_all();
  prepare_devices_for_child();
  forget_evaluations_of_others(*graph_over_fork);
  std::destroy_at(graph_over_fork);
  // It knows its holder by a thread id, which has changed.
  std::construct_at(&overwriting_mutex());
}

[[maybe_unused]] const int fork_registration =
    pthread_atfork(before_fork, resume_parent, begin_child);

}  // namespace

std::shared_mutex& overwriting_mutex() {
  return lasting([] { return std::shared_mutex(); });
}

}  // namespace trine::detail
