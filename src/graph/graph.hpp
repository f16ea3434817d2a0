// The one lock on the graph, and the lifetime of nodes.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>

#include "graph/node.hpp"
#include "graph/thread_state.hpp"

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
  /// Takes a node that has its recipe, and gives it one handle. An unlisted node is never aged out.
  void add_pending(Node& node, Backend& backend, std::int64_t size, bool listed = true) noexcept;
  /// Gives a pending node its values, and lets go of its inputs.
  void store(Node& node, std::shared_ptr<Storage> storage) noexcept;

  void drop_handle(Node& node) noexcept;
  static void pin(Node& node) noexcept { ++node.pins; }
  void unpin(Node& node) noexcept;

  /// The pending nodes that this thread has recorded, or the capture that it is in.
  PendingList& list() const noexcept;

  /// By how much the bytes of orphans exceed their lowest level since accept_orphans.
  std::int64_t orphan_growth() const;
  void accept_orphans();

 private:
  struct State;

  void enter(Node& node, Backend& backend, std::int64_t size) noexcept;
  void set_orphan(Node& node, bool is_orphan) noexcept;
  void release_inputs(Node& node, Node*& dead) noexcept;
  void settle(Node& node, Node*& dead) noexcept;
  void collect(Node& node, Node* dead = nullptr) noexcept;

  State& state_;
  ThreadState& thread_;
  std::unique_lock<std::mutex> lock_;
  Node* foreign_dead_ = nullptr;  ///< To be deleted once the lock is released.
};

}  // namespace trine::detail
