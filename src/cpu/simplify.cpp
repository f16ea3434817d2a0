#include "cpu/simplify.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "core/text.hpp"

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
Simplified merge_equal_values(const Source& source) {
  const scalar::Program& program = source.builder.program();
  std::vector<Id> last_assignment(program.size());
  for (Id id = 0; id < program.size(); ++id) {
    if (program[id].opcode == Opcode::assign) last_assignment[program[id].operands[0]] = id;
  }
  std::map<std::tuple<Opcode, Type, Type, std::array<Id, 4>, std::uint64_t>, Id> known;
  std::vector<Id> same_as;
  std::vector<Id> blocks;
  Simplified simplified;
  for (Id id = 0; id < program.size(); ++id) {
    const auto& [opcode, type, operands, immediate] = program[id];
    const auto merged = [&](Id operand) { return operand == no_id ? no_id : same_as[operand]; };
    const Node node{opcode,
                    type,
                    operands[0] == no_id ? Type::none : program[operands[0]].type,
                    {merged(operands[0]), merged(operands[1]), merged(operands[2]), no_id},
                    immediate};
    simplified.nodes.push_back(node);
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
      std::erase_if(known, [&](const auto& entry) {
        return entry.second > blocks.back() && program[entry.second].opcode != Opcode::constant;
      });
      blocks.pop_back();
    }
  }
  for (const scalar::Value& result : source.results)
    simplified.results.push_back(same_as[result.id()]);
  return simplified;
}

void count_uses(Simplified& simplified, const Source& source) {
  std::vector<Node>& nodes = simplified.nodes;
  for (const Id result : simplified.results) ++nodes[result].uses;
  for (std::size_t id = nodes.size(); id-- > 0;) {
    Node& node = nodes[id];
    const bool checks_indices = node.opcode == Opcode::external &&
                                source.externals[node.immediate].action == Action::gather;
    if (node.type == Type::none || checks_indices) ++node.uses;
    for (const Id operand : node.operands) {
      if (node.uses > 0 && operand != no_id) ++nodes[operand].uses;
    }
  }
}

// Makes one float instruction take in those that it alone reads.
class Joiner {
 public:
  Joiner(std::vector<Node>& nodes, Id root, Id block_start)
      : nodes_(nodes), root_(nodes[root]), block_start_(block_start) {}

  void join() {
    const auto [a, b, c, unused] = root_.operands;
    if (root_.opcode == Opcode::select) {
      if (is(a, Opcode::less))
        set(Compound::if_less, "a < b ? c : d", {a}, {first(a), second(a), b, c});
      if (is(a, Opcode::less_equal))
        set(Compound::if_less_equal, "a <= b ? c : d", {a}, {first(a), second(a), b, c});
    } else if (root_.opcode == Opcode::multiply_add) {
      if (!is(a, Opcode::multiply_add) || second(a) != b) return;
      --nodes_[b].uses;
      set(Compound::horner, "multiply_add(multiply_add(a, b, c), b, d)", {a},
          {first(a), b, nodes_[a].operands[2], c});
    } else if (is_arithmetic(root_)) {
      if (root_.opcode == Opcode::multiply || !is(a, Opcode::multiply) || !is(b, Opcode::multiply))
        return join_run();
      const bool adds = root_.opcode == Opcode::add;
      set(adds ? Compound::sum_of_products : Compound::difference_of_products,
          adds ? "a * b + c * d" : "a * b - c * d", {a, b},
          {first(a), second(a), first(b), second(b)});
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
           node.opcode == Opcode::multiply;
  }
  bool can_take(Id id) const {
    return id >= block_start_ && nodes_[id].uses == 1 && nodes_[id].operand_type == root_.type;
  }
  bool is(Id id, Opcode opcode) const { return can_take(id) && nodes_[id].opcode == opcode; }
  bool continues_run(Id id) const { return can_take(id) && is_arithmetic(nodes_[id]); }
  Id first(Id id) const { return nodes_[id].operands[0]; }
  Id second(Id id) const { return nodes_[id].operands[1]; }

  Stage stage_of(const Node& node, bool may_turn) const {
    const auto [a, b, c, d] = node.operands;
    const bool turns = may_turn && !continues_run(a) && continues_run(b);
    Arithmetic step = turns ? Arithmetic::subtract_from : Arithmetic::subtract;
    if (node.opcode != Opcode::subtract)
      step = node.opcode == Opcode::add ? Arithmetic::add : Arithmetic::multiply;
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
    const Loop loop = find_run(steps, root_.type);
    if (loop == nullptr) return false;
    std::string formula(1, 'a');
    char operand = 'b';
    for (const Arithmetic step : steps) {
      constexpr std::array signs{" + ", " - ", " - ", " * "};
      if (operand != 'b') formula = text_of('(', formula, ')');
      const char* sign = signs[static_cast<std::size_t>(step)];
      formula = step == Arithmetic::subtract_from ? text_of(operand, sign, formula)
                                                  : text_of(formula, sign, operand);
      ++operand;
    }
    set(loop, std::move(formula), taken, operands);
    return true;
  }

  void set(Compound kind, const char* formula, std::initializer_list<Id> taken,
           std::array<Id, 4> operands) {
    set(find_compound(kind, root_.type), formula, taken, operands);
  }

  void set(Loop loop, std::string formula, std::initializer_list<Id> taken,
           std::array<Id, 4> operands) {
    for (const Id id : taken) nodes_[id].uses = 0;
    root_.compound = loop;
    root_.formula = std::move(formula);
    root_.operands = operands;
  }

  std::vector<Node>& nodes_;
  Node& root_;
  Id block_start_;
};

// Nothing is joined across a jump, which could make it run more often.
void join_compounds(std::vector<Node>& nodes) {
  for (auto end = static_cast<Id>(nodes.size()); end > 0;) {
    Id start = end - 1;
    while (start > 0 && !nodes[start].is_control()) --start;
    while (end > start) {
      if (--end; nodes[end].uses > 0 && is_float(nodes[end].type)) Joiner(nodes, end, start).join();
    }
  }
}

}  // namespace

Simplified simplify(const Source& source) {
  Simplified simplified = merge_equal_values(source);
  count_uses(simplified, source);
  join_compounds(simplified.nodes);
  return simplified;
}

}  // namespace trine::detail::cpu
