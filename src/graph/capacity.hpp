// What fits in one kernel, and where to cut what does not.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "backend/backend.hpp"
#include "graph/survey.hpp"

namespace trine::detail {

/// A kernel's share of a device's Limits.
struct Usage {
  std::size_t operations = 0;
  std::size_t buffers = 0;
  std::size_t arrays = 0;
  std::size_t constant_bytes = 0;

  /// Counts the steps, constants and iotas of some instances of a node.
  void add_operations(const Entry& entry, std::size_t instances = 1);

  bool fits(const Limits& limits, std::size_t axes) const {
    const std::size_t argument_bytes = arrays * (24 + 8 * axes) + 24 * axes + constant_bytes;
    return operations <= limits.max_operations && buffers <= limits.max_buffers &&
           argument_bytes <= limits.max_argument_bytes;
  }
};

/// Whether all arrays in the node's block take one buffer between them.
inline bool is_shareable(const Node& node) {
  return static_cast<std::size_t>(node.bytes()) <= node.backend->limits().largest_shared_block;
}

/// A node, and the sequence of the newest node that needs it.
struct Lifetime {
  Node* node;
  std::uint64_t last_use;
};

/// For nodes in record order, the length of the prefix, at least half of them, that the fewest
/// bytes outlive; the longest on a tie. In a loop this finds the same point of each iteration, so
/// the pieces share their kernels.
std::size_t narrowest_prefix(std::span<const Lifetime> nodes);

/// Cuts the uncut nodes behind `root`, which do not fit one kernel, into pieces that should. Throws
/// ValueError if `root` is too large all by itself.
void cut_to_fit(Survey& survey, Node& root);

}  // namespace trine::detail
