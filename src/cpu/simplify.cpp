#include "cpu/simplify.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "core/text.hpp"
#include "cpu/join_sums.hpp"

namespace trine::detail::cpu {

namespace {

using scalar::Id;
using scalar::no_id;
using scalar::Opcode;
using scalar::Type;

bool keeps_bits(const Node& node) {
  if (node.opcode == Opcode::opaque || node.opcode == Opcode::bitcast) return true;
  return node.opcode == Opcode::convert && !is_float(node.type) && !is_float(node.operand_type) &&
         bit_width(node.type) == bit_width(node.operand_type);
}

// Points every operand at the first visible instruction that has the same bits.
std::vector<Node> merge_equal_values(const Source& source) {
  const scalar::Program& program = source.builder.program();
  std::vector<Id> last_assignment(program.size());
  for (Id id = 0; id < program.size(); ++id) {
    if (program[id].opcode == Opcode::assign) last_assignment[program[id].operands[0]] = id;
  }
  std::map<std::tuple<Opcode, Type, Type, std::array<Id, 4>, std::uint64_t>, Id> known;
  std::vector<Id> same_as;
  std::vector<Id> blocks;
  std::vector<Node> nodes;
  nodes.reserve(program.size());
  const auto forget_from = [&](Id start) {
    std::erase_if(known, [&](const auto& entry) {
      return entry.second >= start && program[entry.second].opcode != Opcode::constant;
    });
  };
  for (Id id = 0; id < program.size(); ++id) {
    const auto& [opcode, type, operands, immediate] = program[id];
    const auto merged = [&](Id operand) { return operand == no_id ? no_id : same_as[operand]; };
    Node node{opcode,
              type,
              operands[0] == no_id ? Type::none : program[operands[0]].type,
              {merged(operands[0]), merged(operands[1]), merged(operands[2]), no_id},
              immediate};
    if (opcode == Opcode::external) {
      node.action = source.externals[immediate].action;
      node.access = source.externals[immediate].access;
    }
    nodes.push_back(node);
    same_as.push_back(id);
    if (keeps_bits(node) || (opcode == Opcode::read && last_assignment[operands[0]] < id)) {
      same_as[id] = node.operands[0];
    } else if (node.is_pure()) {
      same_as[id] =
          known.try_emplace({opcode, type, node.operand_type, node.operands, immediate}, id)
              .first->second;
    } else if (node.opens_block()) {
      blocks.push_back(id);
    } else if (node.closes_block()) {
      forget_from(blocks.back());
      blocks.pop_back();
    } else if (node.action == Action::end_segment) {
      forget_from(0);
    }
  }
  return nodes;
}

void count_uses(std::vector<Node>& nodes) {
  for (std::size_t id = nodes.size(); id-- > 0;) {
    Node& node = nodes[id];
    // A gather checks its indices, and a record is loaded whole.
    if (node.type == Type::none || node.action == Action::gather || node.access.fields > 1)
      ++node.uses;
    for (const Id operand : node.operands) {
      if (node.uses > 0 && operand != no_id) ++nodes[operand].uses;
    }
  }
}

// Makes one float instruction take in those that it alone reads.
class Joiner {
 public:
  Joiner(std::vector<Node>& nodes, Id root, Id block_start)
      : nodes_(nodes),
        root_id_(root),
        root_(nodes[root]),
        block_start_(block_start),
        type_(root_.opcode == Opcode::less || root_.action == Action::summand ? root_.operand_type
                                                                              : root_.type) {}

  void join() {
    if (!is_float(type_)) return;
    if (root_.action == Action::summand) {
      join_fold();
    } else if (root_.opcode == Opcode::select) {
      join_select();
    } else if (root_.opcode == Opcode::less) {
      join_less();
    } else if (root_.opcode == Opcode::multiply_add) {
      const auto [a, b, c, d] = root_.operands;
      if (!is(a, Opcode::multiply_add) || second(a) != b) return;
      --nodes_[b].uses;
      set(Compound::horner, "multiply_add(multiply_add(a, b, c), b, d)", {a},
          {first(a), b, nodes_[a].operands[2], c});
    } else if (is_arithmetic(root_) && !join_squared_difference() && !join_squares() &&
               !join_sum(nodes_, root_id_, block_start_) && !join_products()) {
      join_run();
    }
  }

 private:
  // A step of a run, seen from its result.
  struct Stage {
    Arithmetic step;
    Id inner;
    Id other;
  };

  static bool is_arithmetic(const Node& node) {
    return node.opcode == Opcode::add || node.opcode == Opcode::subtract ||
           node.opcode == Opcode::multiply || node.opcode == Opcode::divide;
  }
  bool can_take(Id id, int uses = 1) const {
    return id >= block_start_ && nodes_[id].uses == uses && nodes_[id].operand_type == type_;
  }
  bool is(Id id, Opcode opcode) const { return can_take(id) && nodes_[id].opcode == opcode; }
  bool continues_run(Id id) const { return can_take(id) && is_arithmetic(nodes_[id]); }
  Id first(Id id) const { return nodes_[id].operands[0]; }
  Id second(Id id) const { return nodes_[id].operands[1]; }

  // A square costs less to compute again than to store and load, so it may have other readers.
  bool is_square(Id id) const {
    const Node& node = nodes_[id];
    return id >= block_start_ && node.opcode == Opcode::multiply && node.operand_type == type_ &&
           first(id) == second(id);
  }
  bool combines_squares(const Node& node) const {
    return is_square(node.operands[0]) && is_square(node.operands[1]);
  }
  // Returns what is squared, which gains a reader as the square loses one.
  Id take_square(Id square) {
    const Id base = first(square);
    nodes_[base].uses += --nodes_[square].uses == 0 ? -1 : 1;
    return base;
  }

  // A product that is only summed is left to the fold, unless it can end another loop.
  void join_fold() {
    const Id id = root_.operands[0];
    if (!is(id, Opcode::multiply) || squares_difference(nodes_[id]) || continues_run(first(id)) ||
        continues_run(second(id))) {
      return;
    }
    nodes_[id].uses = 0;
    root_.operands = nodes_[id].operands;
  }

  void join_less() {
    const auto [a, b, c, d] = root_.operands;
    if (!is(a, Opcode::add)) return;
    if (combines_squares(nodes_[a])) {
      set(Compound::sum_of_squares_is_less, "a * a + b * b < c", {a},
          {take_square(first(a)), take_square(second(a)), b, no_id});
    } else {
      set(Compound::sum_is_less, "a + b < c", {a}, {first(a), second(a), b, no_id});
    }
  }

  bool join_squares() {
    const auto [a, b, c, d] = root_.operands;
    const bool adds = root_.opcode == Opcode::add;
    return (adds || root_.opcode == Opcode::subtract) && combines_squares(root_) &&
           set(adds ? Compound::sum_of_squares : Compound::difference_of_squares,
               adds ? "a * a + b * b" : "a * a - b * b", {},
               {take_square(a), take_square(b), no_id, no_id});
  }

  void join_select() {
    const auto [a, b, c, d] = root_.operands;
    if (is(a, Opcode::less)) {
      set(Compound::if_less, "a < b ? c : d", {a}, {first(a), second(a), b, c});
    } else if (is(a, Opcode::less_equal)) {
      set(Compound::if_less_equal, "a <= b ? c : d", {a}, {first(a), second(a), b, c});
    } else if (is(b, Opcode::add)) {
      set(Compound::sum_if, "a ? b + c : d", {b}, {a, first(b), second(b), c});
    } else if (is(b, Opcode::subtract)) {
      set(Compound::difference_if, "a ? b - c : d", {b}, {a, first(b), second(b), c});
    } else if (is(b, Opcode::multiply)) {
      set(Compound::product_if, "a ? b * c : d", {b}, {a, first(b), second(b), c});
    }
  }

  bool squares_difference(const Node& node) const {
    const auto [a, b, c, d] = node.operands;
    return node.opcode == Opcode::multiply && a == b && can_take(a, 2) &&
           nodes_[a].opcode == Opcode::subtract;
  }

  bool join_squared_difference() {
    const auto [a, b, c, d] = root_.operands;
    if (squares_difference(root_)) {
      return set(Compound::squared_difference, "square(a - b)", {a},
                 {first(a), second(a), no_id, no_id});
    }
    const auto add_to = [&](Id square, Id other) {
      if (!can_take(square) || !squares_difference(nodes_[square])) return false;
      const Id difference = first(square);
      return set(Compound::plus_squared_difference, "square(a - b) + c", {square, difference},
                 {first(difference), second(difference), other, no_id});
    };
    return root_.opcode == Opcode::add && (add_to(b, a) || add_to(a, b));
  }

  bool join_products() {
    const auto [a, b, c, d] = root_.operands;
    const bool adds = root_.opcode == Opcode::add;
    return (adds || root_.opcode == Opcode::subtract) && is(a, Opcode::multiply) &&
           is(b, Opcode::multiply) &&
           set(adds ? Compound::sum_of_products : Compound::difference_of_products,
               adds ? "a * b + c * d" : "a * b - c * d", {a, b},
               {first(a), second(a), first(b), second(b)});
  }

  Stage stage_of(const Node& node, bool may_turn) const {
    const auto [a, b, c, d] = node.operands;
    const bool turns = may_turn && !continues_run(a) && continues_run(b);
    Arithmetic step = node.opcode == Opcode::add ? Arithmetic::add : Arithmetic::multiply;
    if (node.opcode == Opcode::subtract)
      step = turns ? Arithmetic::subtract_from : Arithmetic::subtract;
    if (node.opcode == Opcode::divide) step = turns ? Arithmetic::divide_into : Arithmetic::divide;
    return {step, turns ? b : a, turns ? a : b};
  }

  void join_run() {
    const Stage last = stage_of(root_, true);
    if (!continues_run(last.inner)) return;
    if (const Stage middle = stage_of(nodes_[last.inner], true); continues_run(middle.inner)) {
      const Stage start = stage_of(nodes_[middle.inner], false);
      if (set_run({start.step, middle.step, last.step}, {middle.inner, last.inner},
                  {start.inner, start.other, middle.other, last.other})) {
        return;
      }
    }
    const Stage start = stage_of(nodes_[last.inner], false);
    set_run({start.step, last.step}, {last.inner}, {start.inner, start.other, last.other, no_id});
  }

  bool set_run(std::initializer_list<Arithmetic> steps, std::initializer_list<Id> taken,
               std::array<Id, 4> operands) {
    const Loop loop = find_run(steps, type_);
    if (loop == nullptr) return false;
    std::string formula(1, 'a');
    char operand = 'b';
    for (const Arithmetic step : steps) {
      constexpr std::array signs{" + ", " - ", " - ", " * ", " / ", " / "};
      if (operand != 'b') formula = text_of('(', formula, ')');
      const char* sign = signs[static_cast<std::size_t>(step)];
      const bool is_turned = step == Arithmetic::subtract_from || step == Arithmetic::divide_into;
      formula = is_turned ? text_of(operand, sign, formula) : text_of(formula, sign, operand);
      ++operand;
    }
    return set(loop, std::move(formula), taken, operands);
  }

  bool set(Compound kind, const char* formula, std::initializer_list<Id> taken,
           std::array<Id, 4> operands) {
    return set(find_compound(kind, type_), formula, taken, operands);
  }

  bool set(Loop loop, std::string formula, std::initializer_list<Id> taken,
           std::array<Id, 4> operands) {
    if (loop == nullptr) return false;
    for (const Id id : taken) nodes_[id].uses = 0;
    root_.compound = loop;
    root_.formula = std::move(formula);
    root_.operands = operands;
    return true;
  }

  std::vector<Node>& nodes_;
  Id root_id_;
  Node& root_;
  Id block_start_;
  Type type_;  // Of the floats.
};

// Nothing is joined across a jump or the end of a segment, which could make it run more often.
void join_compounds(std::vector<Node>& nodes) {
  for (auto end = static_cast<Id>(nodes.size()); end > 0;) {
    Id start = end - 1;
    while (start > 0 && !nodes[start].is_control() && nodes[start].action != Action::end_segment)
      --start;
    while (end > start) {
      if (--end; nodes[end].uses > 0) Joiner(nodes, end, start).join();
    }
  }
}

}  // namespace

std::vector<Node> simplify(const Source& source) {
  std::vector<Node> nodes = merge_equal_values(source);
  count_uses(nodes);
  join_compounds(nodes);
  return nodes;
}

}  // namespace trine::detail::cpu
