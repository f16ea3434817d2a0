// The one lock on the graph, and the lifetime of nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "graph/node.hpp"

namespace trine::detail {

/// Holding a Graph is holding the lock. It is released while compiling, running or waiting.
///
/// A node lives while it has handles, edges or pins. No Tensor may be destroyed under the lock.
class Graph {
 public:
  Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  void unlock();
  /// Does nothing if the lock is held.
  void lock();
  /// Releases the lock until some evaluation has made progress.
  void wait();
  void announce_progress();

  /// A stored node with one handle.
  Node* add_stored(Backend& backend, std::shared_ptr<Storage>& storage, DType dtype);
  /// A pending node with one handle. An unlisted one is out of reach of other threads.
  Node* add_pending(Backend& backend, Recipe& recipe, std::int64_t size, bool listed = true);
  /// Gives a pending node its values, and lets go of its inputs.
  void store(Node& node, std::shared_ptr<Storage> storage) noexcept;

  void drop_handle(Node& node) noexcept;
  static void pin(Node& node) noexcept { ++node.pins; }
  void unpin(Node& node) noexcept;

  /// The oldest pending node; Node::next leads through the rest in record order.
  Node* oldest() const;
  /// The other end of that list.
  Node* newest() const;
  /// The pending nodes from here on have not been aged out.
  Node* oldest_young() const;
  std::size_t young_count() const;
  /// Makes the oldest young node an old one.
  void retire_oldest_young();

  /// By how much the bytes of orphans exceed their lowest level since accept_orphans.
  std::int64_t orphan_growth() const;
  void accept_orphans();

 private:
  struct State;

  Node* new_node(Backend& backend, std::int64_t size);
  void unlist(Node& node) noexcept;
  void set_orphan(Node& node, bool is_orphan) noexcept;
  void release_inputs(Node& node, Node*& dead) noexcept;
  void settle(Node& node, Node*& dead) noexcept;
  void collect(Node& node, Node* dead = nullptr) noexcept;

  State& state_;
  std::unique_lock<std::mutex> lock_;
  Node* foreign_dead_ = nullptr;  ///< To be deleted once the lock is released.
};

}  // namespace trine::detail
