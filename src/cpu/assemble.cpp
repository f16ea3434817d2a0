// Giving a simplified program its loops and registers.
#include <algorithm>
#include <cstring>
#include <utility>

#include "core/text.hpp"
#include "cpu/loops/cipher_loops.hpp"
#include "cpu/simplify.hpp"
#include "cpu/trips.hpp"
#include "scalar/rare.hpp"
#include "trine/error.hpp"

namespace trine::detail::cpu {

namespace {

using scalar::Id;
using scalar::no_id;
using scalar::Opcode;
using scalar::Type;

double cycles_of(const Instruction& instruction, const Code& code) {
  const auto width = static_cast<double>(width_of(instruction.type));
  if (instruction.action == Action::sum)
    return 0.015 * width * static_cast<double>(code.sums[instruction.sum].terms.size());
  if (instruction.action == Action::gather) return 1;
  if (instruction.action != Action::compute) return 0;
  if (instruction.opcode >= Opcode::exp) return 0.3 * width;
  if (instruction.opcode == Opcode::divide || instruction.opcode == Opcode::sqrt)
    return 0.12 * width;
  return (instruction.operands[2] != 0 ? 0.06 : 0.03) * width;
}

Granule make_literal(const Node& constant) {
  Granule literal{};
  const auto narrow = static_cast<std::uint32_t>(
      constant.type == Type::boolean ? 0 - constant.immediate : constant.immediate);
  const auto width = static_cast<std::size_t>(width_of(constant.type));
  const void* bits = width == 8 ? static_cast<const void*>(&constant.immediate) : &narrow;
  for (std::size_t i = 0; i < granule; ++i) std::memcpy(&literal.bytes[i * width], bits, width);
  return literal;
}

Loop loop_of(const Node& node) {
  if (node.compound != nullptr) return node.compound;
  if (!node.is_pure()) {
    const Type type = node.type == Type::none ? node.operand_type : node.type;
    return find_arithmetic(Opcode::convert, type, type);
  }
  if (const Loop loop = find_arithmetic(node.opcode, node.type, node.operand_type)) return loop;
  if (const Loop loop = find_elementary(node.opcode, node.type)) return loop;
  if (const Loop loop = find_cipher(node.opcode, node.type)) return loop;
  fail<Error>("internal error", "the CPU has no ", name(node.opcode), " of ",
              name(node.operand_type));
}

void mark_progress(Code& code) {
  const auto cycles_in = [&](std::size_t segment, const Instruction& instruction) {
    const bool counts = cadence_of(segment) == Cadence::tile && instruction.computes();
    return counts ? cycles_of(instruction, code) : 0;
  };
  const auto instructions_of = [&](const Segment& segment) {
    return std::span(code.instructions).subspan(segment.begin, segment.end - segment.begin);
  };
  double total = 0;
  for (std::size_t i = 0; i < code.segments.size(); ++i) {
    for (const Instruction& each : instructions_of(code.segments[i])) total += cycles_in(i, each);
  }
  if (total == 0) return;
  double done = 0;
  const auto progress = [&] { return static_cast<Progress>(done / total * all_progress); };
  for (std::size_t i = 0; i < code.segments.size(); ++i) {
    Segment& segment = code.segments[i];
    segment.before = progress();
    for (Instruction& each : instructions_of(segment)) {
      done += cycles_in(i, each);
      each.after = progress();
    }
    segment.after = progress();
  }
}

class Assembler {
 public:
  explicit Assembler(std::vector<Node> nodes) : nodes_(std::move(nodes)), values_(nodes_.size()) {}

  Code run() && {
    find_segments();
    find_last_uses();
    assign_fixed_registers();
    code_.segments.emplace_back();
    for (Id id = 0; id < nodes_.size(); ++id) {
      if (nodes_[id].uses > 0 && !values_[id].is_fixed) translate(id);
      for (const Id dying : dying_[id]) {
        if (values_[dying].is_passing()) free_.push_back(values_[dying].location);
      }
    }
    code_.segments.back().end = here();
    mark_progress(code_);
    for (const auto& [name, width] : widths_) {
      code_.footprint.all += width.all;
      code_.footprint.in_place += width.in_place;
    }
    code_.any_true = find_any_true();
    return std::move(code_);
  }

 private:
  struct ValueInfo {
    std::size_t segment = 0;
    Id last_use = no_id;
    bool is_repeated = false;
    bool is_fixed = false;
    bool is_lasting = false;  // A later segment reads it, perhaps often, so it shares no register.
    Register location = 0;
    std::size_t position = 0;  // In the code.

    bool is_passing() const { return !is_fixed && !is_lasting; }
  };

  struct Block {
    Register start = 0;
    bool is_loop = false;
    double runs = 1;  // For each tile, with the trips of the loops around it.
    std::vector<Register> exits{};
    Id opening = no_id;
    Register rare_branch = 0;  // Its number, if it is one.
  };

  Register here() const { return static_cast<Register>(code_.instructions.size()); }
  double runs() const { return blocks_.empty() ? 1 : blocks_.back().runs; }
  Cadence cadence(Id id) const { return cadence_of(values_[id].segment); }

  void find_segments() {
    for (Id id = 1; id < nodes_.size(); ++id) {
      const bool is_next = nodes_[id - 1].action == Action::end_segment;
      values_[id].segment = values_[id - 1].segment + (is_next ? 1 : 0);
    }
  }

  // A value that a loop reads from outside must last until the loop ends.
  void find_last_uses() {
    const auto size = static_cast<Id>(nodes_.size());
    std::vector<Id> beginnings(size);
    std::vector<Id> open;
    for (Id id = 0; id < size; ++id) {
      if (nodes_[id].opcode == Opcode::begin_loop) open.push_back(id);
      if (nodes_[id].opcode != Opcode::end_loop) continue;
      beginnings[id] = open.back();
      open.pop_back();
    }
    dying_.resize(size);
    const auto use = [&](Id used, Id user) {
      ValueInfo& value = values_[used];
      value.is_lasting |= value.segment != values_[user].segment;
      value.is_repeated |= nodes_[user].action == Action::repeat;
      if (value.last_use != no_id) return;
      const auto outermost =
          std::ranges::find_if(open, [&](Id end) { return beginnings[end] > used; });
      value.last_use = outermost != open.end() ? *outermost : user;
      dying_[value.last_use].push_back(used);
    };
    for (Id id = size; id-- > 0;) {
      if (nodes_[id].opcode == Opcode::end_loop) open.push_back(id);
      if (nodes_[id].opcode == Opcode::begin_loop) open.pop_back();
      if (nodes_[id].uses > 0) nodes_[id].for_each_operand([&](Id operand) { use(operand, id); });
    }
  }

  void assign_fixed_registers() {
    Register next = 1;
    code_.literals.emplace_back();
    const auto fix = [&](Id id) {
      values_[id].is_fixed = true;
      values_[id].location = next++;
    };
    for (Id id = 0; id < nodes_.size(); ++id) {
      if (nodes_[id].opcode != Opcode::constant || nodes_[id].uses == 0) continue;
      fix(id);
      code_.literals.push_back(make_literal(nodes_[id]));
    }
    for (Id id = 0; id < nodes_.size(); ++id) {
      if (nodes_[id].action != Action::constant) continue;
      fix(id);
      code_.constants.push_back(select(id));
      code_.constants.back().result = values_[id].location;
    }
    for (Id id = 0; id < nodes_.size(); ++id) {
      if (nodes_[id].action != Action::input) continue;
      fix(id);
      ++code_.inputs;
    }
    for (Id id = 0; id < nodes_.size(); ++id) {
      ValueInfo& value = values_[id];
      if (!value.is_fixed && value.is_lasting && cadence(id) == Cadence::tile)
        value.location = next++;
    }
    code_.temporaries = code_.kept = next - code_.first_temporary();
  }

  // The instruction with all but its result.
  Instruction select(Id id) {
    const Node& node = nodes_[id];
    const Type type = node.type == Type::none ? node.operand_type : node.type;
    Instruction instruction{.action = node.action,
                            .opcode = node.opcode,
                            .type = type,
                            .width = static_cast<std::uint8_t>(width_of(type)),
                            .access = node.access,
                            .loop = loop_of(node)};
    for (std::size_t i = 0; i < node.operands.size() && node.operands[i] != no_id; ++i) {
      instruction.operands[i] = values_[node.operands[i]].location;
      instruction.operand_widths[i] =
          static_cast<std::uint8_t>(width_of(nodes_[node.operands[i]].type));
    }
    if (node.action == Action::sum) {
      instruction.sum = static_cast<std::uint32_t>(code_.sums.size());
      code_.sums.push_back(in_registers(node.sum));
    }
    if (node.opcode == Opcode::external)
      instruction.transfers = &find_transfers(node.access.format);
    if (node.action == Action::store && node.access.parts == 2)
      instruction.loop = find_compound(Compound::interleave, type);
    code_.width = std::max(code_.width, width_of(type));
    return instruction;
  }

  Sum<Register> in_registers(const Sum<Id>& sum) const {
    const auto locate = [&](std::optional<Id> id) {
      return id ? std::optional(values_[*id].location) : std::nullopt;
    };
    Sum<Register> located{
        {}, {locate(sum.scale.number), sum.scale.is_negative}, sum.shape, sum.loop};
    for (const auto& [value, weight] : sum.terms)
      located.terms.push_back({locate(value), {locate(weight.number), weight.is_negative}});
    return located;
  }

  void translate(Id id) {
    const Node& node = nodes_[id];
    if (node.is_control()) {
      translate_control(id);
    } else if (node.action == Action::result || node.action == Action::summand) {
      code_.results.push_back(values_[node.operands[0]].location);
      code_.factors.push_back(node.operands[1] != no_id ? values_[node.operands[1]].location : 0);
    } else if (node.action == Action::end_segment) {
      code_.segments.back().end = here();
      code_.segments.push_back({.begin = here()});
    } else {
      translate_instruction(id);
    }
  }

  void translate_instruction(Id id) {
    const Node& node = nodes_[id];
    Instruction instruction = select(id);
    if (node.opcode == Opcode::fault) {
      instruction.action = Action::fault;
      instruction.result = static_cast<Register>(node.immediate);
    } else if (node.opcode == Opcode::assign) {
      instruction.result = instruction.operands[0];
      instruction.operands = {instruction.operands[1]};
    } else if (instruction.action == Action::store) {
      offer_destination(node.operands[0], instruction.access);
    } else {
      instruction.result = values_[id].location = take_register(id);
    }
    values_[id].position = here();
    if (node.compound != nullptr) code_.formulas.emplace(here(), node.formula);
    if (node.opcode == Opcode::external) note_traffic(id);
    if (cadence(id) != Cadence::block) note_costs(id, instruction);
    code_.instructions.push_back(instruction);
  }

  void note_traffic(Id id) {
    const Node& node = nodes_[id];
    // The register that repeats a value may point to it, and so reads it at unknown times.
    Traffic traffic{node.action, node.access, cadence(id) == Cadence::block, id,
                    values_[id].is_repeated ? no_id : values_[id].last_use};
    if (node.action == Action::store) {
      traffic.begins = node.operands[0];
      traffic.ends = id;
      code_.stores.push_back(traffic);
    }
    code_.traffic.push_back(traffic);
  }

  void note_costs(Id id, const Instruction& instruction) {
    if (instruction.computes() && cadence(id) == Cadence::tile) ++code_.loops;
    code_.cycles += runs() * cycles_of(instruction, code_);
    code_.cycles_per_tile += runs() * 15;
    if (nodes_[id].type == Type::none) return;
    Footprints& width = widths_[instruction.result];
    width.all = std::max<std::int64_t>(width.all, instruction.width);
    if (!is_read_for_sum(id))
      width.in_place = std::max<std::int64_t>(width.in_place, instruction.width);
  }

  bool is_read_for_sum(Id id) const {
    const Node& node = nodes_[id];
    const Id reader = values_[id].last_use;
    return (node.action == Action::load || node.action == Action::gather) &&
           node.access.is_plain() && reader != no_id && nodes_[reader].action == Action::sum;
  }

  void offer_destination(Id stored, const Access& access) {
    if (values_[stored].is_fixed || !nodes_[stored].is_pure() || !access.is_plain()) return;
    Instruction& producer = code_.instructions[values_[stored].position];
    producer.is_stored = true;
    producer.is_only_stored = nodes_[stored].uses == 1;
    producer.access = access;
  }

  void translate_control(Id id) {
    const Node& node = nodes_[id];
    if (node.opens_block()) {
      const bool is_loop = node.opcode == Opcode::begin_loop;
      const double trips = is_loop ? estimate_trips(nodes_, id) : (is_rare(id) ? 0.2 : 1);
      blocks_.push_back(
          {.start = here(), .is_loop = is_loop, .runs = runs() * trips, .opening = id});
    }
    if (node.opcode == Opcode::begin_if || node.opcode == Opcode::break_unless) {
      auto block = blocks_.rbegin();
      while (node.opcode == Opcode::break_unless && !block->is_loop) ++block;
      block->exits.push_back(here());
      code_.instructions.push_back(
          {.action = Action::jump_unless, .operands = {values_[node.operands[0]].location}});
    }
    if (is_rare(id)) begin_rare_branch(node);
    if (node.opcode == Opcode::end_loop) {
      code_.instructions.push_back({.action = Action::jump, .result = blocks_.back().start});
    }
    if (!node.closes_block()) return;
    if (is_rare(blocks_.back().opening)) end_rare_branch(id);
    for (const Register exit : blocks_.back().exits) code_.instructions[exit].result = here();
    blocks_.pop_back();
  }

  bool is_rare(Id id) const {
    return nodes_[id].opcode == Opcode::begin_if && nodes_[id].immediate == scalar::is_rarely_taken;
  }

  void begin_rare_branch(const Node& node) {
    blocks_.back().rare_branch = static_cast<Register>(code_.rare_branches.size());
    code_.rare_branches.emplace_back();
    code_.instructions.push_back({.action = Action::narrow,
                                  .result = blocks_.back().rare_branch,
                                  .operands = {values_[node.operands[0]].location}});
  }

  void end_rare_branch(Id end) {
    const Block& block = blocks_.back();
    std::map<Id, bool> is_assigned;
    for (Id id = block.opening + 1; id < end; ++id) {
      const Node& node = nodes_[id];
      node.for_each_operand([&](Id operand) {
        if (node.uses == 0 || operand >= block.opening) return;
        if (values_[operand].is_fixed && nodes_[operand].action != Action::input) return;
        is_assigned[operand] |= node.opcode == Opcode::assign && operand == node.operands[0];
      });
    }
    for (const auto& [id, assigned] : is_assigned) {
      code_.rare_branches[block.rare_branch].push_back(
          {values_[id].location, static_cast<std::uint8_t>(width_of(nodes_[id].type)), assigned});
    }
    code_.instructions.push_back({.action = Action::widen, .result = block.rare_branch});
  }

  // The most recently used register is the likeliest to be in the cache.
  Register take_register(Id id) {
    if (values_[id].location != 0) return values_[id].location;
    if (values_[id].is_lasting) return code_.first_temporary() + code_.temporaries++;
    const auto reusable = std::ranges::find_if(dying_[id], [&](Id dying) {
      return values_[dying].is_passing() &&
             width_of(nodes_[dying].type) == width_of(nodes_[id].type);
    });
    if (nodes_[id].is_pure() && reusable != dying_[id].end()) {
      const Register location = values_[*reusable].location;
      dying_[id].erase(reusable);
      return location;
    }
    if (free_.empty()) return code_.first_temporary() + code_.temporaries++;
    const Register location = free_.back();
    free_.pop_back();
    return location;
  }

  std::vector<Node> nodes_;
  std::vector<ValueInfo> values_;
  std::vector<std::vector<Id>> dying_;  // The values that each instruction is the last to need.
  std::vector<Register> free_;
  std::vector<Block> blocks_;
  std::map<Register, Footprints> widths_;  // Of the widest element step that each register holds.
  Code code_;
};

}  // namespace

Code assemble(const Source& source) { return Assembler(simplify(source)).run(); }

}  // namespace trine::detail::cpu
