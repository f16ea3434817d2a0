#include "graph/graph.hpp"

#include <algorithm>
#include <condition_variable>
#include <utility>

namespace trine::detail {

namespace {

#ifdef __SANITIZE_ADDRESS__
constexpr std::size_t max_pooled_nodes = 0;  // A pool would hide a use after free.
#else
constexpr std::size_t max_pooled_nodes = 4096;
#endif

}  // namespace

struct Graph::State {
  std::mutex mutex;
  std::condition_variable progress;
  int waiters = 0;

  Node* oldest = nullptr;
  Node* newest = nullptr;
  Node* oldest_young = nullptr;
  std::size_t young_count = 0;
  std::uint64_t sequence = 0;

  std::int64_t orphan_growth = 0;

  Node* pool = nullptr;
  std::size_t pooled = 0;

  // Never destroyed: tensors may outlive any static object.
  static State& instance() {
    static auto* const state = new State;
    return *state;
  }
};

Graph::Graph() : state_(State::instance()), lock_(state_.mutex) {}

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

Node* Graph::new_node(Backend& backend, std::int64_t size) {
  Node* node = state_.pool;
  if (node == nullptr) {
    node = new Node;
  } else {
    state_.pool = std::exchange(node->next, nullptr);
    --state_.pooled;
    node->has_run = false;
  }
  node->handles.store(1, std::memory_order_relaxed);
  node->sequence = ++state_.sequence;
  node->backend = &backend;
  node->size = size;
  return node;
}

Node* Graph::add_stored(Backend& backend, std::shared_ptr<Storage>& storage, DType dtype) {
  Node* node = new_node(backend, static_cast<std::int64_t>(storage->bytes() / itemsize(dtype)));
  node->storage = std::move(storage);
  node->recipe.dtype = dtype;
  return node;
}

Node* Graph::add_pending(Backend& backend, Recipe& recipe, std::int64_t size, bool listed) {
  Node* node = new_node(backend, size);
  node->recipe = std::move(recipe);
  for (const Edge& edge : node->recipe.inputs()) {
    if (edge.node != nullptr) ++edge.node->edges;
  }
  if (listed) {
    node->is_listed = true;
    node->previous = state_.newest;
    (state_.newest != nullptr ? state_.newest->next : state_.oldest) = node;
    state_.newest = node;
    if (state_.young_count++ == 0) state_.oldest_young = node;
  }
  return node;
}

void Graph::unlist(Node& node) noexcept {
  if (!std::exchange(node.is_listed, false)) return;
  if (state_.young_count > 0 && node.sequence >= state_.oldest_young->sequence) {
    --state_.young_count;
    if (&node == state_.oldest_young) state_.oldest_young = node.next;
  }
  (node.previous != nullptr ? node.previous->next : state_.oldest) = node.next;
  (node.next != nullptr ? node.next->previous : state_.newest) = node.previous;
  node.previous = nullptr;
  node.next = nullptr;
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
  unlist(node);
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
    } else if (state_.pooled == max_pooled_nodes) {
      delete freed;
    } else {
      freed->storage.reset();
      freed->next = std::exchange(state_.pool, freed);
      ++state_.pooled;
    }
  }
}

void Graph::store(Node& node, std::shared_ptr<Storage> storage) noexcept {
  node.storage = std::move(storage);
  unlist(node);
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

Node* Graph::oldest() const { return state_.oldest; }
Node* Graph::newest() const { return state_.newest; }
Node* Graph::oldest_young() const { return state_.oldest_young; }
std::size_t Graph::young_count() const { return state_.young_count; }

void Graph::retire_oldest_young() {
  state_.oldest_young = state_.oldest_young->next;
  --state_.young_count;
}

std::int64_t Graph::orphan_growth() const { return state_.orphan_growth; }
void Graph::accept_orphans() { state_.orphan_growth = 0; }

}  // namespace trine::detail
