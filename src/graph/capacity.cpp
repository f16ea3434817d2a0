#include "graph/capacity.hpp"

#include <algorithm>
#include <unordered_set>
#include <vector>

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

std::uint64_t sequence_of(const Lifetime& entry) { return entry.node->sequence; }

// `root` and the uncut pending nodes behind it, in record order.
std::vector<Lifetime> uncut_ancestors(Survey& survey, Node& root) {
  std::vector<Lifetime> found{{&root, root.sequence}};
  std::unordered_set<const Node*> seen;
  for (std::size_t next = 0; next < found.size(); ++next) {
    for (const Edge& edge : found[next].node->recipe.inputs()) {
      if (edge.node == nullptr || !edge.node->is_pending()) continue;
      const Entry& input = survey[*edge.node];
      if (input.cut == Cut::none && seen.insert(edge.node).second) {
        found.push_back({edge.node, input.last_use});
      }
    }
  }
  std::ranges::sort(found, {}, sequence_of);
  return found;
}

// How many of the nodes, from the first, one kernel can hold. This is an estimate: a node that is
// seen through several views counts once.
std::size_t longest_prefix(Survey& survey, std::span<const Lifetime> nodes, const Limits& limits) {
  Usage usage{.buffers = std::clamp<std::size_t>(limits.max_buffers / 4, 1, 4)};  // For outputs.
  std::vector<const Edge*> loads;
  for (std::size_t count = 0; count < nodes.size(); ++count) {
    const Recipe& recipe = nodes[count].node->recipe;
    usage.add_operation(recipe);
    for (const Edge& edge : recipe.inputs()) {
      if (edge.node == nullptr) continue;
      if (edge.node->is_pending() && survey[*edge.node].cut == Cut::none) continue;
      const auto is_same = [&](const Edge* load) {
        return load->node == edge.node && load->offset == edge.offset &&
               load->strides == edge.strides;
      };
      if (std::ranges::any_of(loads, is_same)) continue;
      loads.push_back(&edge);
      ++usage.buffers;
    }
    if (!usage.fits(limits, recipe.space.size())) return std::max<std::size_t>(count, 1);
  }
  return nodes.size();
}

}  // namespace

std::size_t narrowest_prefix(std::span<const Lifetime> nodes) {
  // change[n] is what the outliving bytes gain when the prefix grows to n nodes.
  std::vector<double> change(nodes.size() + 2);
  for (std::size_t position = 0; position < nodes.size(); ++position) {
    const auto last = std::ranges::lower_bound(nodes, nodes[position].last_use, {}, sequence_of);
    const auto bytes = static_cast<double>(nodes[position].node->bytes());
    change[position + 1] += bytes;
    change[static_cast<std::size_t>(last - nodes.begin()) + 1] -= bytes;
  }
  std::size_t best = 0;
  double fewest = 0;
  double outliving = 0;
  for (std::size_t length = 1; length <= nodes.size(); ++length) {
    outliving += change[length];
    if (2 * length >= nodes.size() && (best == 0 || outliving <= fewest)) {
      best = length;
      fewest = outliving;
    }
  }
  return best;
}

void cut_to_fit(Survey& survey, Node& root) {
  const Limits& limits = root.backend->limits();
  const std::vector<Lifetime> all = uncut_ancestors(survey, root);
  if (all.size() == 1) {
    fail<ValueError>("eval", "an op over ", root.recipe.space.size(),
                     " axes needs more arguments than a kernel on ", root.backend->device(),
                     " can take");
  }
  std::span<const Lifetime> rest = all;
  std::size_t length = longest_prefix(survey, rest, limits);
  // The caller knows that they do not all fit, whatever the estimate says.
  if (length == rest.size()) length /= 2;
  while (length < rest.size()) {
    const std::span<const Lifetime> piece = rest.first(narrowest_prefix(rest.first(length)));
    for (const Lifetime& entry : piece) {
      if (entry.last_use > sequence_of(piece.back())) survey[*entry.node].cut = Cut::capacity;
    }
    rest = rest.subspan(piece.size());
    length = longest_prefix(survey, rest, limits);
  }
}

}  // namespace trine::detail
