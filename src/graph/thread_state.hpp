// What the graph keeps for each thread.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "graph/node.hpp"

namespace trine::detail {

/// Pending nodes in record order, linked by Node::next. Guarded by the graph's lock.
struct PendingList {
  Node* oldest = nullptr;
  Node* newest = nullptr;
  Node* oldest_young = nullptr;  ///< The nodes from here on have not been aged out.
  std::size_t young_count = 0;

  void append(Node& node) noexcept {
    node.is_listed = true;
    node.previous = newest;
    (newest != nullptr ? newest->next : oldest) = &node;
    newest = &node;
    if (young_count++ == 0) oldest_young = &node;
  }

  void remove(Node& node) noexcept {
    if (young_count > 0 && node.sequence >= oldest_young->sequence) {
      --young_count;
      if (&node == oldest_young) oldest_young = node.next;
    }
    (node.previous != nullptr ? node.previous->next : oldest) = node.next;
    (node.next != nullptr ? node.next->previous : newest) = node.previous;
    node.is_listed = false;
    node.previous = nullptr;
    node.next = nullptr;
  }

  void retire_oldest_young() noexcept {
    oldest_young = oldest_young->next;
    --young_count;
  }
};

/// Each thread has lists of its own, so that where its work is cut does not depend on other
/// threads. Pending nodes outlive their thread, so a state is never destroyed, and passes to a
/// later thread.
class ThreadState {
 public:
  static ThreadState& current() { return own_ != nullptr ? *own_ : adopt(); }
  /// The first of all states; `next` leads through the rest.
  static ThreadState* first();
  ThreadState* next() const { return next_; }

  /// The list for work outside a capture.
  PendingList& ordinary_list() { return ordinary_; }
  /// The list for the capture of that number. Needs the graph's lock.
  PendingList& capture_list(std::uint64_t capture) noexcept;

  /// A node with no counts, flags, storage or inputs, from this thread's pool.
  Node* take_node() {
    if (spare_ == nullptr) return new Node;
    Node* node = spare_;
    spare_ = node->next;
    --spare_count_;
    node->next = nullptr;
    return node;
  }
  /// For a node with no counts, storage or inputs.
  void give_back(Node* node) noexcept {
    if (spare_count_ == max_spare_nodes) {
      delete node;
      return;
    }
    node->has_run = false;
    node->next = std::exchange(spare_, node);
    ++spare_count_;
  }

 private:
  class Lease;

#ifdef __SANITIZE_ADDRESS__
  static constexpr std::size_t max_spare_nodes = 0;  // A pool would hide a use after free.
#else
  static constexpr std::size_t max_spare_nodes = 2048;
#endif

  static ThreadState& adopt();

  static constinit inline thread_local ThreadState* own_ = nullptr;

  PendingList ordinary_;
  PendingList captured_;
  std::uint64_t capture_ = 0;
  Node* spare_ = nullptr;
  std::size_t spare_count_ = 0;
  ThreadState* next_ = nullptr;
  std::atomic<bool> is_taken_{true};
};

}  // namespace trine::detail
