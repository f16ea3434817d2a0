// Finding the part of the graph that one evaluation needs.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/node.hpp"

namespace trine::detail {

/// A result that is this many times smaller than its input is nearly free to store.
inline constexpr std::int64_t small_fraction = 16;

/// A pending node that the targets need, or a stored one that those read.
struct Visit {
  Node* node = nullptr;
  /// For a target that is sent into existing memory and not stored: that memory, with strides over
  /// the node's space, or none if it is packed.
  const BufferView* destination = nullptr;
  std::int64_t base = 0;   ///< The offset of the first edge to it, or of its destination.
  std::uint32_t uses = 0;  ///< Edges from visited nodes.
  bool is_target = false;
  bool is_frugal = false;  ///< Set on a target if memory is short, so nothing is kept for later.
  bool is_spare =
      false;  ///< Its memory may be overwritten once it has been read; see donation.hpp.

  bool has_outside_edges() const { return node->edges > uses; }
};

/// The visits are in an order that depends on the graph's structure alone. Node::mark is a node's
/// position among them while the graph's lock is held without a break.
class Walk {
 public:
  /// Returns false if another thread is storing some of what the pending targets need. The first
  /// targets may have destinations, and are then pending and distinct.
  bool collect(std::span<Node* const> targets, std::span<const BufferView> destinations) {
    visits_.clear();
    for (Node* target : targets) {
      if (target->is_pending()) visit(*target, 0).is_target = true;
    }
    for (std::size_t index = 0; index < destinations.size(); ++index) {
      visits_[index].destination = &destinations[index];
      visits_[index].base = destinations[index].offset;
    }
    // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
    for (std::size_t next = 0; next < visits_.size(); ++next) {
      const Node& node = *visits_[next].node;
      if (node.is_running) return false;
      for (const Edge& edge : node.recipe.inputs()) {
        if (edge.node != nullptr) ++visit(*edge.node, edge.offset).uses;
      }
    }
    return true;
  }

  std::span<Visit> visits() { return visits_; }
  std::span<const Visit> visits() const { return visits_; }
  const Visit& operator[](const Node& node) const { return visits_[node.mark]; }
  bool contains(const Node& node) const {
    return node.mark < visits_.size() && visits_[node.mark].node == &node;
  }

 private:
  Visit& visit(Node& node, std::int64_t offset) {
    if (contains(node)) return visits_[node.mark];
    node.mark = static_cast<std::uint32_t>(visits_.size());
    Visit& added = visits_.emplace_back();
    added.node = &node;
    added.base = offset;
    return added;
  }

  std::vector<Visit> visits_;
};

}  // namespace trine::detail
