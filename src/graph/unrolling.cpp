#include "graph/unrolling.hpp"

#include <algorithm>
#include <vector>

#include "graph/capacity.hpp"

namespace trine::detail {

namespace {

constexpr std::int64_t short_extent = 16;
constexpr std::int64_t most_copies = 64;
// Each extent is another kernel to compile, which fewer results than this would not repay.
constexpr std::int64_t many_results = 1024;

struct Surroundings {
  std::int64_t largest_input = 0;
  bool follows_short_reduction = false;
  bool reads_unshareable = false;
  bool is_broadcast = false;  ///< It is, or the maps that follow it are.
  bool feeds_reduction = false;
};

std::int64_t terms_of(const Node& node) { return element_count(node.recipe.space) / node.size; }

bool reduces_last_axis(const Recipe& recipe) {
  std::size_t end = recipe.space.size();
  while (end > 0 && recipe.space[end - 1] == 1) --end;
  return end > 0 && has_axis(recipe.reduced, end - 1);
}

bool is_worth_unrolling(const Entry& entry, const Surroundings& around) {
  const Node& node = *entry.node;
  const std::int64_t terms = terms_of(node);
  if (terms > short_extent || takes_position(node.recipe.reduction) ||
      terms * entry.copies > most_copies || around.reads_unshareable) {
    return false;
  }
  const bool is_large = node.size >= many_results;
  if (terms <= tiny_extent) {
    return around.feeds_reduction || is_large || (entry.uses > 0 && node.size > 1);
  }
  // A broadcast would repeat every term, where a row kernel does not. Of two short reductions in
  // series, the first is the one to unroll.
  if (around.is_broadcast || around.follows_short_reduction) return false;
  const bool is_wide = node.size * terms > around.largest_input;
  return around.feeds_reduction || (is_large && (is_wide || !reduces_last_axis(node.recipe)));
}

void look_back(std::span<Node* const> nodes, std::vector<Surroundings>& all) {
  for (const Node* node : nodes) {
    Surroundings& around = all[node->mark];
    const std::int64_t points = element_count(node->recipe.space);
    for (const Edge& edge : node->recipe.inputs()) {
      if (edge.node == nullptr) continue;
      const Node& input = *edge.node;
      const bool is_reduction = input.is_pending() && input.recipe.kind == StepKind::reduce;
      if (!input.is_pending() || is_reduction) {
        around.largest_input = std::max(around.largest_input, input.size);
        around.reads_unshareable |= !is_shareable(input);
        around.follows_short_reduction |=
            is_reduction && input.size == points && terms_of(input) <= short_extent;
        continue;
      }
      const Surroundings& before = all[input.mark];
      around.largest_input = std::max(around.largest_input, before.largest_input);
      around.reads_unshareable |= before.reads_unshareable;
      around.follows_short_reduction |= before.follows_short_reduction && input.size == points;
    }
  }
}

}  // namespace

void choose_unrolling(Survey& survey) {
  const std::span<Node* const> nodes = survey.pending();
  const auto is_short = [](const Node* node) {
    return node->recipe.kind == StepKind::reduce && terms_of(*node) <= short_extent;
  };
  if (std::ranges::none_of(nodes, is_short)) return;
  std::vector<Surroundings> all(survey.entries().size());
  look_back(nodes, all);
  for (std::size_t position = nodes.size(); position-- > 0;) {
    const Node& node = *nodes[position];
    Entry& entry = survey[node];
    const Surroundings& around = all[node.mark];
    const bool reduces = node.recipe.kind == StepKind::reduce;
    if (reduces && is_worth_unrolling(entry, around)) {
      entry.unrolled = static_cast<std::uint32_t>(terms_of(node));
    }
    const std::int64_t points = element_count(node.recipe.space);
    const std::int64_t copies = entry.sweeps() ? 1 : entry.copies * std::max(entry.unrolled, 1U);
    for (const Edge& edge : node.recipe.inputs()) {
      if (edge.node == nullptr || !edge.node->is_pending()) continue;
      const std::int64_t repeats = std::max<std::int64_t>(points / edge.node->size, 1);
      // Copies along an axis that the input is broadcast over are one instance of it.
      const std::int64_t distinct = copies % repeats == 0 ? copies / repeats : copies;
      Entry& input = survey[*edge.node];
      input.copies = std::max(input.copies, static_cast<std::uint32_t>(distinct));
      all[edge.node->mark].is_broadcast |= repeats > 1 || (around.is_broadcast && !entry.sweeps());
      all[edge.node->mark].feeds_reduction |= reduces || around.feeds_reduction;
    }
  }
}

}  // namespace trine::detail
