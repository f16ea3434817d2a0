#include "graph/survey.hpp"

#include <algorithm>

#include "graph/unrolling.hpp"

namespace trine::detail {

namespace {

// Under a broadcast a node is computed again at every point, which is fine if it is short and
// cheap, or if the whole kernel is so small that a second launch would cost more. Along a tiny axis
// it is not repeated at all, as the scheduler writes that axis out.
bool is_worth_repeating(const Entry& input, std::int64_t points) {
  constexpr std::uint32_t shallow = 4;
  constexpr std::int64_t few_repeats = 16;
  constexpr std::int64_t few_points = 4096;
  if (input.follows_reduction) return false;
  if (points <= tiny_extent * input.node->size && !input.node->has_run) return true;
  if (input.is_wide() && points / input.node->size <= few_repeats) return true;
  if (input.depth > shallow || (input.node->has_run && !input.is_wide())) return false;
  return !input.is_costly || points <= few_points;
}

// Keeping a node that outlives the evaluation is nearly free if it is small. Otherwise it must have
// shown that it is reused, or be what keeps a large array alive. Behind a kept node others
// are kept only at intervals, so that a history read backwards is not redone from its start.
bool is_worth_keeping(const Entry& entry) {
  constexpr std::uint32_t interval = 8;
  const Node& node = *entry.node;
  const bool is_due = entry.hidden_by == 0 || (entry.hidden_by >= interval && node.has_run);
  if (entry.is_wide() || !(entry.has_outside_edges() || (node.is_held() && is_due))) return false;
  return node.size <= entry.largest_input / small_fraction || entry.reruns || entry.frees_orphan ||
         (entry.reads_orphan && entry.has_outside_edges());
}

}  // namespace

std::string_view describe(Cut cut) {
  switch (cut) {
    case Cut::reduction: return "a reduction's result is needed later";
    case Cut::broadcast: return "it is broadcast, and would be computed many times over";
    case Cut::reused: return "it is still in use elsewhere";
    case Cut::repeated: return "each of a series of reductions would compute it again";
    case Cut::reshape: return "it is reshaped in a way that its inputs' strides cannot follow";
    case Cut::capacity: return "one kernel cannot hold so many ops or arrays";
    default: return "it was asked for";
  }
}

void Survey::measure(const Walk& walk) {
  entries_.clear();
  pending_.clear();
  for (const Visit& visit : walk.visits()) {
    Entry& entry = entries_.emplace_back(Entry{visit});
    if (visit.node->is_pending()) pending_.push_back(visit.node);
    if (!visit.is_target) continue;
    entry.cut = Cut::requested;
    entry.hidden_by = 0;
  }
  std::ranges::sort(pending_, {}, &Node::sequence);
  choose_unrolling(*this);
  for (const Node* node : pending_) measure((*this)[*node]);
}

void Survey::measure(Entry& entry) {
  const Node& node = *entry.node;
  const Recipe& recipe = node.recipe;
  const std::int64_t points = element_count(recipe.space);
  entry.reruns = node.has_run;
  entry.is_costly =
      recipe.kind != StepKind::map || recipe.function != 0 || info(recipe.op).cost == Cost::costly;
  for (const Edge& edge : recipe.inputs()) {
    if (edge.node == nullptr) continue;
    Entry& input = (*this)[*edge.node];
    input.last_use = node.sequence;
    if (!edge.node->is_pending()) {
      entry.largest_input = std::max(entry.largest_input, edge.node->size);
      entry.reads_orphan |= edge.node->is_orphan && edge.node->size >= points;
      continue;
    }
    entry.largest_input = std::max(entry.largest_input, input.largest_input);
    entry.depth = std::max(entry.depth, input.depth);
    entry.stage = std::max(entry.stage, input.stage + (input.sweeps() ? 1 : 0));
    entry.follows_reduction |= input.follows_reduction && edge.node->size == points;
    entry.is_costly |= input.is_costly;
    entry.reruns |= input.reruns && !input.is_wide();
    entry.reads_orphan |= input.reads_orphan && edge.node->size == points;
  }
  ++entry.depth;
  if (entry.sweeps()) {
    entry.largest_input = std::max(entry.largest_input, node.size);
    entry.depth = 0;
    entry.follows_reduction = true;
  }
}

// The new momentum of an optimiser is all that keeps the old one alive, so storing it frees as much
// as it takes. A named temporary that reads what the target also reads frees nothing.
void Survey::find_keepers_of_orphans() {
  constexpr std::uint32_t none = unset - 1;
  // For each node, the first held one on each of its ways to the targets, if they agree.
  std::vector<std::uint32_t> keepers(entries_.size(), unset);
  for (std::size_t position = pending_.size(); position-- > 0;) {
    const Node& node = *pending_[position];
    std::uint32_t keeper = (*this)[node].is_target ? none : keepers[node.mark];
    if (node.is_held() && !(*this)[node].is_target) keeper = node.mark;
    for (const Edge& edge : node.recipe.inputs()) {
      if (edge.node == nullptr) continue;
      std::uint32_t& known = keepers[edge.node->mark];
      known = known == unset || known == keeper ? keeper : none;
    }
  }
  for (const Entry& entry : entries_) {
    const std::uint32_t keeper = keepers[entry.node->mark];
    if (entry.node->is_orphan && keeper < none && entry.node->size >= entries_[keeper].node->size) {
      entries_[keeper].frees_orphan = true;
    }
  }
}

void Survey::choose_cuts() {
  find_keepers_of_orphans();
  const bool is_frugal = std::ranges::any_of(entries_, &Entry::is_frugal);
  for (std::size_t position = pending_.size(); position-- > 0;) {
    const Recipe& recipe = pending_[position]->recipe;
    Entry& entry = (*this)[*pending_[position]];
    if (entry.cut == Cut::none && entry.sweeps()) entry.cut = Cut::reduction;
    if (entry.cut == Cut::none && !is_frugal && is_worth_keeping(entry)) entry.cut = Cut::reused;
    if (entry.cut != Cut::none) entry.first_needed = entry.stage;
    const std::uint32_t hidden_by =
        entry.cut == Cut::reused ? 1 : entry.hidden_by + (entry.hidden_by > 0 ? 1 : 0);
    const std::int64_t points = element_count(recipe.space);
    for (const Edge& edge : recipe.inputs()) {
      if (edge.node == nullptr || !edge.node->is_pending()) continue;
      Entry& input = (*this)[*edge.node];
      input.hidden_by = std::min(input.hidden_by, hidden_by);
      input.first_needed = std::min(input.first_needed, entry.first_needed);
      input.last_needed = std::max(input.last_needed, entry.first_needed);
      if (input.cut == Cut::none && !input.sweeps() && points > edge.node->size &&
          !is_worth_repeating(input, points)) {
        input.cut = Cut::broadcast;
      }
    }
  }
  cut_repeated_work();
}

// In a loop like `x /= sum(x)` each reduction would otherwise compute x from the loop's start. Up
// to three passes, as in a softmax or a layer norm, are cheaper than a store.
void Survey::cut_repeated_work() {
  constexpr std::uint32_t few_stages = 3;
  for (const Node* node : pending_) {
    Entry& entry = (*this)[*node];
    if (entry.cut != Cut::none) continue;
    const bool is_repeated = entry.first_needed < entry.last_needed;
    // From here on this counts the uncut nodes behind it too.
    for (const Edge& edge : node->recipe.inputs()) {
      if (edge.node == nullptr || !edge.node->is_pending()) continue;
      const Entry& input = (*this)[*edge.node];
      if (input.cut == Cut::none) {
        entry.first_needed = std::min(entry.first_needed, input.first_needed);
      }
    }
    if (is_repeated && entry.last_needed - entry.first_needed >= few_stages && !entry.is_wide()) {
      entry.cut = Cut::repeated;
    }
  }
}

}  // namespace trine::detail
