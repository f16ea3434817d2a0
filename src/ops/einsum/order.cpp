#include "ops/einsum/order.hpp"

#include <bit>
#include <numeric>
#include <tuple>

namespace trine::detail::einstein {

namespace {

constexpr std::size_t most_for_exhaustive_search = 10;  // It takes 3^n steps.

// The number of elements over a set of labels.
class Volume {
 public:
  Volume(const std::vector<LabelSet>& operands, const Equation& equation) : equation_(equation) {
    const LabelSet all = std::reduce(operands.begin(), operands.end(), LabelSet(), std::bit_or());
    for (Label label = 0; label < label_count; ++label) {
      if (all[label]) used_.push_back(label);
    }
  }

  double operator()(const LabelSet& labels) const {
    double count = 1;
    for (const Label label : used_) {
      if (labels[label]) count *= static_cast<double>(equation_.extents[label]);
    }
    return count;
  }

 private:
  const Equation& equation_;
  Labels used_;
};

// Dynamic programming over the subsets of operands.
class ExhaustiveSearch {
 public:
  ExhaustiveSearch(const std::vector<LabelSet>& operands, const Equation& equation)
      : operand_count_(operands.size()), groups_(std::size_t{1} << operands.size()) {
    const Volume volume(operands, equation);
    const std::size_t all = groups_.size() - 1;
    std::vector<LabelSet> present(groups_.size());
    for (std::size_t set = 1; set <= all; ++set) {
      present[set] = present[set & (set - 1)] | operands[lowest(set)];
    }
    for (std::size_t set = 1; set <= all; ++set) {
      Group& group = groups_[set];
      group.labels = present[set] & (present[all ^ set] | set_of(equation.output));
      for (std::size_t part = (set - 1) & set; part > (set ^ part); part = (part - 1) & set) {
        const Group& a = groups_[part];
        const Group& b = groups_[set ^ part];
        const double cost = a.cost + b.cost + volume(a.labels | b.labels);
        if (group.part == 0 || cost < group.cost) group = {group.labels, cost, part};
      }
    }
  }

  std::vector<Pairing> order() const {
    std::vector<Pairing> pairings;
    list(groups_.size() - 1, pairings);
    return pairings;
  }

 private:
  struct Group {
    LabelSet labels;
    double cost = 0;
    std::size_t part = 0;  ///< One half of its best split.
  };

  static std::size_t lowest(std::size_t set) {
    return static_cast<std::size_t>(std::countr_zero(set));
  }

  // Appends the pairings that make a group, and returns the number of their result.
  std::size_t list(std::size_t set, std::vector<Pairing>& pairings) const {
    const Group& group = groups_[set];
    if (group.part == 0) return lowest(set);
    const std::size_t first = list(set ^ group.part, pairings);
    const std::size_t second = list(group.part, pairings);
    pairings.push_back({first, second, group.labels});
    return operand_count_ + pairings.size() - 1;
  }

  std::size_t operand_count_;
  std::vector<Group> groups_;
};

std::vector<Pairing> greedy_order(std::vector<LabelSet> tensors, const Equation& equation) {
  const Volume volume(tensors, equation);
  std::vector<std::size_t> live(tensors.size());
  std::iota(live.begin(), live.end(), 0);
  std::vector<Pairing> pairings;
  while (live.size() > 1) {
    // The labels that at least two, and at least three, of the live tensors and the output have.
    LabelSet once = set_of(equation.output);
    LabelSet twice;
    LabelSet thrice;
    for (const std::size_t id : live) {
      thrice |= twice & tensors[id];
      twice |= once & tensors[id];
      once |= tensors[id];
    }
    Pairing best{live[0], live[1], {}};
    std::tuple best_score(2, 0.0, 0.0);
    for (std::size_t i = 0; i < live.size(); ++i) {
      for (std::size_t j = i + 1; j < live.size(); ++j) {
        const LabelSet& a = tensors[live[i]];
        const LabelSet& b = tensors[live[j]];
        const LabelSet kept = (a & b & thrice) | ((a ^ b) & twice);
        // Outer products come last, and the fewest multiplications break a tie.
        const std::tuple score((a & b).none() ? 1 : 0, volume(kept) - volume(a) - volume(b),
                               volume(a | b));
        if (score < best_score)
          std::tie(best, best_score) = std::pair(Pairing{live[i], live[j], kept}, score);
      }
    }
    std::erase_if(live, [&](std::size_t id) { return id == best.first || id == best.second; });
    live.push_back(tensors.size());
    tensors.push_back(best.kept);
    pairings.push_back(best);
  }
  return pairings;
}

}  // namespace

std::vector<Pairing> contraction_order(const std::vector<LabelSet>& operands,
                                       const Equation& equation) {
  if (operands.size() > most_for_exhaustive_search) return greedy_order(operands, equation);
  return ExhaustiveSearch(operands, equation).order();
}

}  // namespace trine::detail::einstein
