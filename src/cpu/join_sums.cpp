#include "cpu/join_sums.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace trine::detail::cpu {

namespace {

using scalar::Id;
using scalar::no_id;
using scalar::Opcode;

// One way to read an instruction as a sum.
struct Reading {
  Sum<Id> sum;
  std::vector<Id> taken;
};

class SumReader {
 public:
  SumReader(const std::vector<Node>& nodes, Id root, Id block_start)
      : nodes_(nodes), root_(nodes[root]), block_start_(block_start) {}

  // The reading in which the root's operand `side` holds the inner terms, or an empty one.
  Reading read(std::size_t side, std::size_t outer) && {
    Id inner = root_.operands[side];
    const Id other = root_.operands[1 - side];
    Sum<Id>& sum = reading_.sum;
    if (root_.opcode == Opcode::multiply) {
      if (!is_number(other)) return {};
      sum.scale.number = other;
      // Adding -0 changes nothing.
      terms().push_back({.weight = {.is_negative = true}});
    } else {
      const Term<Id> scaled = term_of(inner, is_subtracted(root_, side));
      inner = scaled.value.value_or(inner);
      sum.scale = scaled.weight;
      if (is_subtracted(root_, 1 - side)) {
        terms().push_back(term_of(other, true));
      } else {
        read_terms(other, outer);
      }
    }
    sum.shape.outer = terms().size();
    read_terms(inner, WeightedSum::most_inner);
    sum.shape.inner = terms().size() - sum.shape.outer;
    if (sum.shape.inner < WeightedSum::least_inner) return {};
    std::ranges::reverse(terms());
    sum.shape.is_plain = std::ranges::none_of(
        std::span(terms()).first(sum.shape.inner - 1),
        [](const Term<Id>& term) { return term.weight.number || term.weight.is_negative; });
    sum.loop = find_sum(sum.shape, root_.type);
    return sum.loop != nullptr ? std::move(reading_) : Reading{};
  }

 private:
  static bool is_subtracted(const Node& node, std::size_t side) {
    return node.opcode == Opcode::subtract && side == 1;
  }
  bool is_number(Id id) const {
    return nodes_[id].opcode == Opcode::constant || nodes_[id].action == Action::constant;
  }
  bool can_take(Id id, Opcode opcode) const {
    const Node& node = nodes_[id];
    return id >= block_start_ && node.uses == 1 && node.opcode == opcode && node.type == root_.type;
  }
  bool is_square(Id id) const {
    return can_take(id, Opcode::multiply) && nodes_[id].operands[0] == nodes_[id].operands[1];
  }
  // Squares are added by compounds of their own.
  bool can_take_addition(Id id) const {
    return (can_take(id, Opcode::add) || can_take(id, Opcode::subtract)) &&
           !is_square(nodes_[id].operands[0]) && !is_square(nodes_[id].operands[1]);
  }
  std::vector<Term<Id>>& terms() { return reading_.sum.terms; }

  Term<Id> term_of(Id id, bool is_negative) {
    const auto [a, b, c, d] = nodes_[id].operands;
    if (!can_take(id, Opcode::multiply) || is_number(a) == is_number(b))
      return {id, {.is_negative = is_negative}};
    reading_.taken.push_back(id);
    return {is_number(a) ? b : a, {is_number(a) ? a : b, is_negative}};
  }

  // From the last term to the first. In x - (a + b) the signs cannot go to a and b, since a zero
  // could change its sign.
  void read_terms(Id id, std::size_t most) {
    for (; most > 1 && can_take_addition(id); --most) {
      const Node& node = nodes_[id];
      const bool turns = node.opcode == Opcode::add && !can_take_addition(node.operands[0]) &&
                         can_take_addition(node.operands[1]);
      reading_.taken.push_back(id);
      terms().push_back(term_of(node.operands[turns ? 0 : 1], node.opcode == Opcode::subtract));
      id = node.operands[turns ? 1 : 0];
    }
    terms().push_back(term_of(id, false));
  }

  const std::vector<Node>& nodes_;
  const Node& root_;
  Id block_start_;
  Reading reading_;
};

}  // namespace

bool join_sum(std::vector<Node>& nodes, Id root, Id block_start) {
  constexpr std::size_t most_taken_by_compound = 2;
  if (nodes[root].opcode == Opcode::divide) return false;
  Reading best;
  for (const std::size_t outer : {1, 2}) {
    for (const std::size_t side : {0, 1}) {
      Reading reading = SumReader(nodes, root, block_start).read(side, outer);
      if (reading.taken.size() > best.taken.size()) best = std::move(reading);
    }
  }
  if (best.taken.size() <= most_taken_by_compound) return false;
  for (const Id id : best.taken) nodes[id].uses = 0;
  nodes[root].action = Action::sum;
  nodes[root].operands.fill(no_id);
  nodes[root].sum = std::move(best.sum);
  return true;
}

}  // namespace trine::detail::cpu
