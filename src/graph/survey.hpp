// The part of the graph that one evaluation needs, and which of its nodes must be stored.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "graph/node.hpp"

namespace trine::detail {

/// Why a node is stored, instead of being computed wherever it is used.
enum class Cut : std::uint8_t {
  none,
  requested,
  reduction,
  broadcast,
  reused,
  repeated,
  reshape,
  capacity
};

/// Completes "stored because ...".
std::string_view describe(Cut cut);

inline constexpr std::uint32_t unset = ~std::uint32_t{0};

/// What an evaluation knows about one node.
struct Entry {
  Node* node = nullptr;
  Cut cut = Cut::none;
  std::uint32_t uses = 0;          ///< Edges from surveyed nodes.
  std::uint64_t last_use = 0;      ///< The sequence of the newest of those.
  std::int64_t largest_input = 0;  ///< In elements, among the stored arrays that it comes from.
  std::uint32_t depth = 0;         ///< The longest chain of maps that ends here.
  bool follows_reduction = false;
  bool is_costly = false;  ///< It or a map that it comes from.
  bool reruns = false;     ///< Computing it repeats work that an earlier kernel did.
  bool reads_orphan = false;
  /// The ops from here to the nearest node that is being kept for reuse, or 0 if some way to a
  /// target passes none.
  std::uint32_t hidden_by = unset;

  /// The most reductions that must end, one after another, before it can start.
  std::uint32_t stage = 0;
  // The earliest and the latest stage at which one of its consumers is first computed.
  std::uint32_t first_needed = unset;
  std::uint32_t last_needed = 0;

  // Set while kernels are formed.
  std::uint32_t job = unset;
  std::uint32_t first_instance = unset;
  bool is_loaded = false;  ///< A later kernel reads it from memory.

  /// Larger than its inputs and quick to compute again, so never worth storing for later.
  bool is_wide() const { return node->size > largest_input && depth <= 16; }
  /// Whether anything outside this evaluation still refers to it.
  bool outlives_evaluation() const { return node->is_held() || node->edges > uses; }
};

/// Valid only while the graph's lock is held without a break.
class Survey {
 public:
  /// Finds and measures all that the pending targets need. Returns false if another thread is
  /// storing some of it.
  bool collect(std::span<Node* const> targets);
  /// Cuts at reductions, and at nodes that are cheaper to store than to compute again.
  void choose_cuts();

  Entry& operator[](const Node& node) { return entries_[node.mark]; }
  /// The pending nodes in record order.
  std::span<Node* const> pending() const { return pending_; }

 private:
  Entry& visit(Node& node);
  void measure(Entry& entry);
  void cut_repeated_work();

  std::vector<Entry> entries_;
  std::vector<Node*> pending_;
};

}  // namespace trine::detail
