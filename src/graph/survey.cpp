#include "graph/survey.hpp"

#include <algorithm>

namespace trine::detail {

namespace {

// Under a broadcast a node is computed again at every point, which is fine if it is short and
// cheap, or if the whole kernel is so small that a second launch would cost more.
bool is_worth_repeating(const Entry& input, std::int64_t points) {
  constexpr std::uint32_t shallow = 4;
  constexpr std::int64_t few_repeats = 16;
  constexpr std::int64_t few_points = 4096;
  if (input.follows_reduction) return false;
  if (input.is_wide() && points / input.node->size <= few_repeats) return true;
  if (input.depth > shallow || (input.node->has_run && !input.is_wide())) return false;
  return !input.is_costly || points <= few_points;
}

// Keeping a node that outlives the evaluation is nearly free if it is small. Otherwise it must have
// shown that it is reused, or be what keeps a large array alive. Behind a kept node others
// are kept only at intervals, so that a history read backwards is not redone from its start.
bool is_worth_keeping(const Entry& entry) {
  constexpr std::int64_t small_fraction = 16;
  constexpr std::uint32_t interval = 8;
  const Node& node = *entry.node;
  const bool is_due = entry.hidden_by == 0 || (entry.hidden_by >= interval && node.has_run);
  const bool is_wanted = node.edges > entry.uses || (node.is_held() && is_due);
  if (!is_wanted || entry.is_wide()) return false;
  return node.size <= entry.largest_input / small_fraction || entry.reruns || entry.reads_orphan;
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

Entry& Survey::visit(Node& node) {
  if (node.mark >= entries_.size() || entries_[node.mark].node != &node) {
    node.mark = static_cast<std::uint32_t>(entries_.size());
    entries_.push_back({.node = &node});
    if (node.is_pending()) pending_.push_back(&node);
  }
  return (*this)[node];
}

bool Survey::collect(std::span<Node* const> targets) {
  entries_.clear();
  pending_.clear();
  for (Node* target : targets) {
    if (!target->is_pending()) continue;
    Entry& entry = visit(*target);
    entry.cut = Cut::requested;
    entry.hidden_by = 0;
  }
  // NOLINTNEXTLINE(modernize-loop-convert): the list grows as it is walked.
  for (std::size_t next = 0; next < pending_.size(); ++next) {
    const Node& node = *pending_[next];
    if (node.is_running) return false;
    for (const Edge& edge : node.recipe.inputs()) {
      if (edge.node == nullptr) continue;
      Entry& input = visit(*edge.node);
      ++input.uses;
      input.last_use = std::max(input.last_use, node.sequence);
    }
  }
  std::ranges::sort(pending_, {}, &Node::sequence);
  for (const Node* node : pending_) measure((*this)[*node]);
  return true;
}

void Survey::measure(Entry& entry) {
  const Node& node = *entry.node;
  const Recipe& recipe = node.recipe;
  const std::int64_t points = element_count(recipe.space);
  entry.reruns = node.has_run;
  entry.is_costly = recipe.kind == StepKind::gather || info(recipe.op).cost == Cost::costly;
  for (const Edge& edge : recipe.inputs()) {
    if (edge.node == nullptr) continue;
    if (!edge.node->is_pending()) {
      entry.largest_input = std::max(entry.largest_input, edge.node->size);
      entry.reads_orphan |= edge.node->is_orphan && edge.node->size >= points;
      continue;
    }
    const Entry& input = (*this)[*edge.node];
    entry.largest_input = std::max(entry.largest_input, input.largest_input);
    entry.depth = std::max(entry.depth, input.depth);
    const bool is_reduced = edge.node->recipe.kind == StepKind::reduce;
    entry.stage = std::max(entry.stage, input.stage + (is_reduced ? 1 : 0));
    entry.follows_reduction |= input.follows_reduction && edge.node->size == points;
    entry.is_costly |= input.is_costly;
    entry.reruns |= input.reruns && !input.is_wide();
    entry.reads_orphan |= input.reads_orphan && edge.node->size == points;
  }
  ++entry.depth;
  if (recipe.kind == StepKind::reduce) {
    entry.largest_input = std::max(entry.largest_input, node.size);
    entry.depth = 0;
    entry.follows_reduction = true;
  }
}

void Survey::choose_cuts() {
  for (std::size_t position = pending_.size(); position-- > 0;) {
    const Recipe& recipe = pending_[position]->recipe;
    Entry& entry = (*this)[*pending_[position]];
    if (entry.cut == Cut::none && recipe.kind == StepKind::reduce) entry.cut = Cut::reduction;
    if (entry.cut == Cut::none && is_worth_keeping(entry)) entry.cut = Cut::reused;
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
      if (input.cut == Cut::none && edge.node->recipe.kind != StepKind::reduce &&
          points > edge.node->size && !is_worth_repeating(input, points)) {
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
