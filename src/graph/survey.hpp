// Which nodes of a walk must be stored, and which reductions are unrolled.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/schedule.hpp"
#include "graph/walk.hpp"

namespace trine::detail {

/// An axis of at most this extent, such as x, y and z, is written out entry by entry.
inline constexpr std::int64_t tiny_extent = 4;

/// What an evaluation knows about one node.
struct Entry : Visit {
  Cut cut = Cut::none;
  /// For a reduction that is written out as maps, its number of terms; otherwise 0.
  std::uint32_t unrolled = 0;
  std::uint32_t copies = 1;        ///< About how many instances of it unrolling makes.
  std::uint64_t last_use = 0;      ///< The sequence of its newest consumer in the walk.
  std::int64_t largest_input = 0;  ///< In elements, among the stored arrays that it comes from.
  std::uint32_t depth = 0;         ///< The longest chain of maps that ends here.
  bool follows_reduction = false;
  bool is_costly = false;  ///< It or a map that it comes from.
  bool reruns = false;     ///< Computing it repeats work that an earlier kernel did.
  bool reads_orphan = false;
  bool frees_orphan = false;  ///< Every way from some large orphan to a target passes through it.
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

  /// Whether it is a reduction that takes a sweep over a kernel's rows.
  bool sweeps() const { return node->recipe.kind == StepKind::reduce && unrolled == 0; }
  /// Larger than its inputs and quick to compute again, so never worth storing for later.
  bool is_wide() const { return node->size > largest_input && depth <= 16; }
  /// Whether anything outside this evaluation still refers to it.
  bool outlives_evaluation() const { return node->is_held() || has_outside_edges(); }
  /// Whether it is cut only for the sake of its consumers, and so need not be stored if they all
  /// join its kernel.
  bool may_vanish() const {
    const bool is_small_result = cut == Cut::reduction || cut == Cut::broadcast;
    return cut == Cut::repeated || (is_small_result && !outlives_evaluation());
  }
  bool is_output() const { return cut != Cut::none && (is_loaded || !may_vanish()); }
};

/// Valid only while the graph's lock is held without a break.
class Survey {
 public:
  void measure(const Walk& walk);
  /// Cuts at reductions, and at nodes that are cheaper to store than to compute again.
  void choose_cuts();

  Entry& operator[](const Node& node) { return entries_[node.mark]; }
  std::span<Entry> entries() { return entries_; }
  /// The pending nodes in record order.
  std::span<Node* const> pending() const { return pending_; }

 private:
  void measure(Entry& entry);
  void find_keepers_of_orphans();
  void cut_repeated_work();

  std::vector<Entry> entries_;
  std::vector<Node*> pending_;
};

}  // namespace trine::detail
