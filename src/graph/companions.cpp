#include "graph/companions.hpp"

#include <algorithm>

#include "core/lasting.hpp"

namespace trine::detail {

namespace {

// How many of the newest pending nodes are looked at.
constexpr std::size_t horizon = 512;

// How a node outside the walk is related to it.
struct Kinship {
  Node* node = nullptr;
  /// It needs a pending node of the walk, or an orphan that the walk reads.
  bool shares_work = false;
  bool follows_target = false;
  bool reads_orphan = false;
  bool is_hidden = false;  ///< A companion needs it.
};

bool is_shared(const Visit& visit) {
  return visit.has_outside_edges() && (visit.node->is_pending() || visit.node->is_orphan);
}

class Relatives {
 public:
  explicit Relatives(const Walk& walk) : walk_(walk), all_(room()) { all_.clear(); }

  Kinship* find(const Node* node) {
    return node != nullptr && node->mark < all_.size() && all_[node->mark].node == node
               ? &all_[node->mark]
               : nullptr;
  }
  std::span<Kinship> all() { return all_; }

  void add(Node& node) {
    Kinship kinship{&node};
    for (const Edge& edge : node.recipe.inputs()) {
      if (edge.node == nullptr) continue;
      kinship.reads_orphan |= edge.node->is_orphan && edge.node->size >= node.size;
      if (walk_.contains(*edge.node)) {
        const Visit& visit = walk_[*edge.node];
        kinship.follows_target |= visit.is_target;
        kinship.shares_work |= !visit.is_target && is_shared(visit);
      } else if (const Kinship* input = find(edge.node)) {
        kinship.shares_work |= input->shares_work;
        kinship.follows_target |= input->follows_target;
        kinship.reads_orphan |= input->reads_orphan;
      }
    }
    node.mark = static_cast<std::uint32_t>(all_.size());
    all_.push_back(kinship);
  }

 private:
  // Guarded by the graph's lock, and kept so that a loop allocates nothing.
  static std::vector<Kinship>& room() {
    return lasting([] { return std::vector<Kinship>(); });
  }

  const Walk& walk_;
  std::vector<Kinship>& all_;
};

// Nothing larger than the walk's own arrays qualifies, so a wide value is never taken along.
bool is_companion(const Kinship& kinship, Need need, std::int64_t largest,
                  std::int64_t target_size) {
  const Node& node = *kinship.node;
  if (!node.is_held() || node.has_run || node.is_running || node.size > largest) return false;
  if (node.size <= largest / small_fraction) {
    return node.edges == 0 && (kinship.shares_work || kinship.follows_target);
  }
  if (need == Need::result) return node.edges == 0 && kinship.shares_work;
  return kinship.shares_work && kinship.reads_orphan && !kinship.follows_target &&
         !kinship.is_hidden && node.size == target_size;
}

}  // namespace

void find_companions(const Graph& graph, const Walk& walk, Need need, std::vector<Node*>& found) {
  if (need < Need::operand || std::ranges::none_of(walk.visits(), is_shared)) return;
  std::int64_t largest = 0;
  for (const Visit& visit : walk.visits()) {
    if (visit.is_target || !visit.node->is_pending()) largest = std::max(largest, visit.node->size);
  }
  Node* first = graph.list().newest;
  for (std::size_t count = 0; first != nullptr && first->previous != nullptr && count < horizon;) {
    first = first->previous;
    count += walk.contains(*first) ? 0 : 1;
  }
  Relatives relatives(walk);
  for (Node* node = first; node != nullptr; node = node->next) {
    if (!walk.contains(*node)) relatives.add(*node);
  }
  const std::span<Kinship> all = relatives.all();
  for (std::size_t position = all.size(); position-- > 0;) {
    const Kinship& kinship = all[position];
    const bool is_taken = is_companion(kinship, need, largest, walk.visits()[0].node->size);
    if (is_taken) found.push_back(kinship.node);
    if (!is_taken && !kinship.is_hidden) continue;
    for (const Edge& edge : kinship.node->recipe.inputs()) {
      if (Kinship* input = relatives.find(edge.node)) input->is_hidden = true;
    }
  }
}

}  // namespace trine::detail
