#include "graph/capacity.hpp"

#include <algorithm>
#include <unordered_set>
#include <utility>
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
  const std::size_t outputs = std::clamp<std::size_t>(limits.max_buffers / 4, 1, 4);
  Usage usage{.buffers = outputs, .arrays = outputs};
  std::vector<const Edge*> loads;
  for (std::size_t count = 0; count < nodes.size(); ++count) {
    const Entry& entry = survey[*nodes[count].node];
    const Recipe& recipe = entry.node->recipe;
    usage.add_operations(entry, entry.copies);
    for (const Edge& edge : recipe.inputs()) {
      if (edge.node == nullptr) continue;
      if (edge.node->is_pending() && survey[*edge.node].cut == Cut::none) continue;
      const auto is_in_block = [&](const Edge* load) { return load->node == edge.node; };
      const auto is_same = [&](const Edge* load) {
        return is_in_block(load) && load->offset == edge.offset && load->strides == edge.strides;
      };
      if (std::ranges::any_of(loads, is_same)) continue;
      const std::size_t arrays = std::size_t{entry.copies} * std::max(entry.unrolled, 1U);
      usage.arrays += arrays;
      if (!is_shareable(*edge.node)) {
        usage.buffers += arrays;
      } else if (std::ranges::none_of(loads, is_in_block)) {
        ++usage.buffers;
      }
      loads.push_back(&edge);
    }
    if (!usage.fits(limits, recipe.space.size())) return std::max<std::size_t>(count, 1);
  }
  return nodes.size();
}

}  // namespace

void Usage::add_operations(const Entry& entry, std::size_t instances) {
  constexpr std::size_t per_function = 8;  // Its body may be of any length.
  const Recipe& recipe = entry.node->recipe;
  operations += instances * (recipe.function != 0 ? per_function : std::max(entry.unrolled, 1U));
  if (entry.unrolled != 0) constant_bytes += instances * itemsize(recipe.dtype);
  for (const Edge& edge : recipe.inputs()) {
    if (edge.kind == Edge::Kind::iota) arrays += instances;
    if (edge.kind == Edge::Kind::words) constant_bytes += instances * sizeof(Constant);
    if (edge.kind == Edge::Kind::constant) {
      constant_bytes += instances * itemsize(wide_dtype(edge.dtype));
    }
  }
}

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
    if (std::exchange(survey[root].unrolled, 0) != 0) return;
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
