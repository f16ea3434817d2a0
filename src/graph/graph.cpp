#include "graph/graph.hpp"

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "backend/recorder.hpp"

namespace trine::detail {

struct Graph::State {
  std::mutex mutex;
  std::condition_variable progress;
  int waiters = 0;

  std::uint64_t sequence = 0;
  std::int64_t orphan_growth = 0;

  // Never destroyed: tensors may outlive any static object.
  static State& instance() {
    static auto* const state = new State;
    return *state;
  }
};

Graph::Graph() : state_(State::instance()), thread_(ThreadState::current()), lock_(state_.mutex) {}

Graph::~Graph() {
  if (lock_.owns_lock()) unlock();
}

void Graph::unlock() {
  lock_.unlock();
  while (foreign_dead_ != nullptr) delete std::exchange(foreign_dead_, foreign_dead_->next);
}

void Graph::lock() {
  if (!lock_.owns_lock()) lock_.lock();
}

void Graph::wait() {
  ++state_.waiters;
  state_.progress.wait(lock_);  // NOLINT(bugprone-spuriously-wake-up-functions): callers loop.
  --state_.waiters;
}

void Graph::announce_progress() {
  if (state_.waiters > 0) state_.progress.notify_all();
}

PendingList& Graph::list() const noexcept {
  return current_recorder == nullptr ? thread_.ordinary_list()
                                     : thread_.capture_list(captures_begun);
}

void Graph::enter(Node& node, Backend& backend, std::int64_t size) noexcept {
  node.handles.store(1, std::memory_order_relaxed);
  node.sequence = ++state_.sequence;
  node.backend = &backend;
  node.size = size;
}

Node* Graph::add_stored(Backend& backend, std::shared_ptr<Storage>& storage, DType dtype) {
  Node* node = thread_.take_node();
  enter(*node, backend, static_cast<std::int64_t>(storage->bytes() / itemsize(dtype)));
  node->storage = std::move(storage);
  node->recipe.dtype = dtype;
  return node;
}

void Graph::add_pending(Node& node, Backend& backend, std::int64_t size, bool listed) noexcept {
  enter(node, backend, size);
  for (const Edge& edge : node.recipe.inputs()) {
    if (edge.node != nullptr) ++edge.node->edges;
  }
  node.list = &list();
  if (listed) node.list->append(node);
}

void Graph::set_orphan(Node& node, bool is_orphan) noexcept {
  if (std::exchange(node.is_orphan, is_orphan) == is_orphan) return;
  const std::int64_t change = is_orphan ? node.bytes() : -node.bytes();
  state_.orphan_growth = std::max<std::int64_t>(state_.orphan_growth + change, 0);
}

// Call after a count has fallen. `dead` is a stack through Node::next, in place of recursion.
void Graph::settle(Node& node, Node*& dead) noexcept {
  if (node.is_held()) return;
  const bool is_needed = node.edges > 0 || node.pins > 0;
  set_orphan(node, is_needed && !node.is_pending());
  if (is_needed) return;
  if (node.is_listed) node.list->remove(node);
  node.next = std::exchange(dead, &node);
}

void Graph::release_inputs(Node& node, Node*& dead) noexcept {
  for (const Edge& edge : node.recipe.inputs()) {
    if (edge.node == nullptr) continue;
    --edge.node->edges;
    settle(*edge.node, dead);
  }
  node.recipe.input_count = 0;
}

// Frees the stack `dead`, and `node` if nothing needs it, with all that only they needed.
void Graph::collect(Node& node, Node* dead) noexcept {
  settle(node, dead);
  while (dead != nullptr) {
    Node* freed = std::exchange(dead, dead->next);
    release_inputs(*freed, dead);
    if (freed->is_foreign) {
      freed->next = std::exchange(foreign_dead_, freed);
    } else {
      freed->storage.reset();
      thread_.give_back(freed);
    }
  }
}

void Graph::store(Node& node, std::shared_ptr<Storage> storage) noexcept {
  node.storage = std::move(storage);
  if (node.is_listed) node.list->remove(node);
  Node* dead = nullptr;
  release_inputs(node, dead);
  collect(node, dead);
}

void Graph::drop_handle(Node& node) noexcept {
  node.handles.fetch_sub(1, std::memory_order_acq_rel);
  collect(node);
}

void Graph::unpin(Node& node) noexcept {
  --node.pins;
  collect(node);
}

std::int64_t Graph::orphan_growth() const { return state_.orphan_growth; }
void Graph::accept_orphans() { state_.orphan_growth = 0; }

}  // namespace trine::detail
