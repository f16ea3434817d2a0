#include "graph/graph.hpp"

#include <algorithm>
#include <atomic>
#include <utility>

#include "trine/binding.hpp"

namespace trine::detail {

namespace {

std::atomic<void (*)()> wait_callback{nullptr};

}  // namespace

void Graph::announce_wait() {
  if (const auto callback = wait_callback.load(std::memory_order_relaxed)) callback();
}

void Graph::delete_foreign_dead() {
  while (foreign_dead_ != nullptr) delete std::exchange(foreign_dead_, foreign_dead_->next);
}

Node* Graph::add_stored(Backend& backend, std::shared_ptr<Storage>& storage, DType dtype) {
  Node* node = thread_.take_node();
  enter(*node, backend, static_cast<std::int64_t>(storage->bytes() / itemsize(dtype)));
  node->storage = std::move(storage);
  node->recipe.dtype = dtype;
  return node;
}

inline void Graph::set_orphan(Node& node, bool is_orphan) noexcept {
  if (std::exchange(node.is_orphan, is_orphan) == is_orphan) return;
  const std::int64_t change = is_orphan ? node.bytes() : -node.bytes();
  growth_of_orphans = std::max<std::int64_t>(growth_of_orphans + change, 0);
}

// Call after a count has fallen. `dead` is a stack through Node::next, in place of recursion.
inline void Graph::settle(Node& node, Node*& dead) noexcept {
  if (node.is_held()) return;
  const bool is_needed = node.edges > 0 || node.pins > 0;
  set_orphan(node, is_needed && !node.is_pending());
  if (is_needed) return;
  if (node.is_listed) node.list->remove(node);
  node.next = std::exchange(dead, &node);
}

inline void Graph::release_inputs(Node& node, Node*& dead) noexcept {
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

}  // namespace trine::detail

void trine::binding::set_wait_callback(void (*callback)()) { detail::wait_callback = callback; }
