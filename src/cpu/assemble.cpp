// From a scalar program to tile code.
#include <algorithm>
#include <cstring>
#include <map>
#include <tuple>

#include "core/text.hpp"
#include "cpu/code.hpp"
#include "trine/error.hpp"

namespace trine::detail::cpu {

namespace {

using scalar::Id;
using scalar::no_id;
using scalar::Opcode;
using scalar::Type;

bool opens_block(Opcode opcode) {
  return opcode == Opcode::begin_if || opcode == Opcode::begin_loop;
}
bool closes_block(Opcode opcode) { return opcode == Opcode::end_if || opcode == Opcode::end_loop; }

bool is_pure(Opcode opcode) {
  return opcode != Opcode::external && (opcode < Opcode::fault || opcode > Opcode::end_loop);
}

double cycles_of(const Instruction& instruction) {
  const auto width = static_cast<double>(width_of(instruction.type));
  if (instruction.action == Action::gather) return 3;
  if (instruction.opcode >= Opcode::exp) return 0.5 * width;
  const bool is_slow = instruction.opcode == Opcode::divide || instruction.opcode == Opcode::sqrt;
  return (is_slow ? 0.12 : 0.025) * width;
}

Granule make_literal(const scalar::Instruction& constant) {
  Granule literal{};
  const auto narrow = static_cast<std::uint32_t>(
      constant.type == Type::boolean ? 0 - constant.immediate : constant.immediate);
  const auto width = static_cast<std::size_t>(width_of(constant.type));
  const void* bits = width == 8 ? static_cast<const void*>(&constant.immediate) : &narrow;
  for (std::size_t i = 0; i < granule; ++i) std::memcpy(&literal.bytes[i * width], bits, width);
  return literal;
}

class Assembler {
 public:
  explicit Assembler(const Source& source)
      : source_(source), program_(source.builder.program()), values_(program_.size()) {}

  Code run() && {
    merge_equal_values();
    find_last_uses();
    assign_fixed_registers();
    for (Id id = 0; id < program_.size(); ++id) {
      if (values_[id].last_use != no_id && !values_[id].is_fixed) translate(id);
      release_registers(id);
    }
    for (const scalar::Value& result : source_.results) {
      code_.results.push_back(value(result.id()).location);
    }
    code_.any_true = find_any_true();
    return std::move(code_);
  }

 private:
  struct ValueInfo {
    Id same_as = no_id;   // The first instruction with the same bits, which may be this one.
    Id last_use = no_id;  // no_id if the instruction is not needed.
    bool is_fixed = false;
    Register location = 0;
    std::size_t position = 0;  // In the code.
  };

  ValueInfo& value(Id id) { return values_[values_[id].same_as]; }
  Type operand_type(Id id) const {
    const Id first = program_[id].operands[0];
    return first == no_id ? Type::none : program_[first].type;
  }
  bool is_external(Id id, Action action) const {
    return program_[id].opcode == Opcode::external &&
           source_.externals[program_[id].immediate].action == action;
  }

  bool keeps_bits(Id id) const {
    const scalar::Instruction& instruction = program_[id];
    if (instruction.opcode == Opcode::opaque || instruction.opcode == Opcode::bitcast) return true;
    return instruction.opcode == Opcode::convert && !is_float(instruction.type) &&
           !is_float(operand_type(id)) &&
           bit_width(instruction.type) == bit_width(operand_type(id));
  }

  void merge_equal_values() {
    std::vector<Id> last_assignment(program_.size());
    for (Id id = 0; id < program_.size(); ++id) {
      if (program_[id].opcode == Opcode::assign) last_assignment[program_[id].operands[0]] = id;
    }
    using Key = std::tuple<Opcode, Type, Type, std::array<Id, 3>, std::uint64_t>;
    std::map<Key, Id> known;
    std::vector<Id> blocks;
    for (Id id = 0; id < program_.size(); ++id) {
      const auto [opcode, type, operands, immediate] = program_[id];
      values_[id].same_as = id;
      if (keeps_bits(id) || (opcode == Opcode::read && last_assignment[operands[0]] < id)) {
        values_[id].same_as = values_[operands[0]].same_as;
      } else if (is_pure(opcode)) {
        std::array<Id, 3> merged = operands;
        for (Id& operand : merged) operand = operand == no_id ? no_id : values_[operand].same_as;
        values_[id].same_as =
            known.try_emplace({opcode, type, operand_type(id), merged, immediate}, id)
                .first->second;
      } else if (opens_block(opcode)) {
        blocks.push_back(id);
      } else if (closes_block(opcode)) {
        std::erase_if(known, [&](const auto& entry) {
          return entry.second > blocks.back() && program_[entry.second].opcode != Opcode::constant;
        });
        blocks.pop_back();
      }
    }
  }

  // A value that a loop reads from outside must last until the loop ends.
  void find_last_uses() {
    const auto size = static_cast<Id>(program_.size());
    std::vector<std::pair<Id, Id>> loops;
    std::vector<Id> beginnings(size);
    std::vector<Id> open;
    for (Id id = 0; id < size; ++id) {
      if (program_[id].opcode == Opcode::begin_loop) open.push_back(id);
      if (program_[id].opcode != Opcode::end_loop) continue;
      beginnings[id] = open.back();
      open.pop_back();
    }
    dying_.resize(size + 1);
    const auto use = [&](Id used, Id until) {
      used = values_[used].same_as;
      const auto outermost =
          std::ranges::find_if(loops, [&](auto loop) { return loop.first > used; });
      if (values_[used].last_use != no_id) return;
      values_[used].last_use = outermost != loops.end() ? outermost->second : until;
      dying_[values_[used].last_use].push_back(used);
    };
    for (const scalar::Value& result : source_.results) use(result.id(), size);
    for (Id id = size; id-- > 0;) {
      if (program_[id].opcode == Opcode::end_loop) loops.emplace_back(beginnings[id], id);
      if (program_[id].opcode == Opcode::begin_loop) loops.pop_back();
      if (program_[id].type == Type::none) values_[id].last_use = id;
      if (is_external(id, Action::gather)) use(id, id);  // It checks its indices.
      if (values_[id].last_use == no_id) continue;
      for (const Id operand : program_[id].operands) {
        if (operand != no_id) use(operand, id);
      }
    }
  }

  void assign_fixed_registers() {
    Register next = 1;
    code_.literals.emplace_back();
    const auto fix = [&](Id id) {
      values_[id].is_fixed = true;
      values_[id].location = next++;
    };
    for (Id id = 0; id < program_.size(); ++id) {
      if (program_[id].opcode != Opcode::constant || values_[id].last_use == no_id) continue;
      fix(id);
      code_.literals.push_back(make_literal(program_[id]));
    }
    for (Id id = 0; id < program_.size(); ++id) {
      if (!is_external(id, Action::constant)) continue;
      fix(id);
      code_.constants.push_back(select(id));
      code_.constants.back().result = values_[id].location;
    }
    for (Id id = 0; id < program_.size(); ++id) {
      if (!is_external(id, Action::input)) continue;
      fix(id);
      ++code_.inputs;
    }
  }

  // The instruction with all but its result.
  Instruction select(Id id) {
    const scalar::Instruction& scalar = program_[id];
    Instruction instruction{.opcode = scalar.opcode, .type = scalar.type};
    for (std::size_t i = 0; i < 3 && scalar.operands[i] != no_id; ++i) {
      instruction.operands[i] = value(scalar.operands[i]).location;
    }
    if (scalar.type == Type::none) instruction.type = operand_type(id);
    if (scalar.opcode == Opcode::external) {
      const Source::External& external = source_.externals[scalar.immediate];
      instruction.action = external.action;
      instruction.access = external.access;
      instruction.transfers = &find_transfers(external.access.format);
    }
    instruction.loop = is_pure(scalar.opcode)
                           ? require_loop(scalar.opcode, scalar.type, operand_type(id))
                           : require_loop(Opcode::convert, instruction.type, instruction.type);
    code_.width = std::max(code_.width, width_of(instruction.type));
    return instruction;
  }

  static Loop require_loop(Opcode opcode, Type type, Type operand) {
    if (const Loop loop = find_arithmetic(opcode, type, operand)) return loop;
    if (const Loop loop = find_elementary(opcode, type)) return loop;
    fail<Error>("internal error", "the CPU has no ", name(opcode), " of ", name(operand));
  }

  void translate(Id id) {
    const scalar::Instruction& scalar = program_[id];
    if (scalar.opcode >= Opcode::begin_if && scalar.opcode <= Opcode::end_loop) {
      translate_control(id);
      return;
    }
    Instruction instruction = select(id);
    if (scalar.opcode == Opcode::fault) {
      instruction.action = Action::fault;
      instruction.result = static_cast<Register>(scalar.immediate);
    } else if (scalar.opcode == Opcode::assign) {
      instruction.result = instruction.operands[0];
      instruction.operands = {instruction.operands[1], 0, 0};
    } else if (instruction.action == Action::store) {
      offer_destination(scalar.operands[0], instruction.access);
    } else {
      instruction.result = values_[id].location = take_register(id);
    }
    values_[id].position = code_.instructions.size();
    code_.cycles += cycles_of(instruction);
    code_.instructions.push_back(instruction);
  }

  void offer_destination(Id stored, const Access& access) {
    const Id id = values_[stored].same_as;
    if (values_[id].is_fixed || !is_pure(program_[id].opcode) || !access.is_plain()) return;
    Instruction& producer = code_.instructions[values_[id].position];
    producer.is_stored = true;
    producer.access = access;
  }

  void translate_control(Id id) {
    const Opcode opcode = program_[id].opcode;
    const auto here = static_cast<Register>(code_.instructions.size());
    if (opens_block(opcode))
      blocks_.push_back({.start = here, .is_loop = opcode == Opcode::begin_loop});
    if (opcode == Opcode::begin_if || opcode == Opcode::break_unless) {
      auto block = blocks_.rbegin();
      while (opcode == Opcode::break_unless && !block->is_loop) ++block;
      block->exits.push_back(here);
      code_.instructions.push_back(
          {.action = Action::jump_unless, .operands = {value(program_[id].operands[0]).location}});
    }
    if (opcode == Opcode::end_loop) {
      code_.instructions.push_back({.action = Action::jump, .result = blocks_.back().start});
    }
    if (!closes_block(opcode)) return;
    for (const Register exit : blocks_.back().exits) {
      code_.instructions[exit].result = static_cast<Register>(code_.instructions.size());
    }
    blocks_.pop_back();
  }

  // The most recently used register is the likeliest to be in the cache.
  Register take_register(Id id) {
    if (is_pure(program_[id].opcode)) {
      const auto reusable = std::ranges::find_if(dying_[id], [&](Id dying) {
        return !values_[dying].is_fixed &&
               width_of(program_[dying].type) >= width_of(program_[id].type);
      });
      if (reusable != dying_[id].end()) {
        const Register location = values_[*reusable].location;
        dying_[id].erase(reusable);
        return location;
      }
    }
    if (free_.empty()) return code_.first_temporary() + code_.temporaries++;
    const Register location = free_.back();
    free_.pop_back();
    return location;
  }

  void release_registers(Id id) {
    for (const Id dying : dying_[id]) {
      if (!values_[dying].is_fixed) free_.push_back(values_[dying].location);
    }
  }

  struct Block {
    Register start = 0;
    bool is_loop = false;
    std::vector<Register> exits{};
  };

  const Source& source_;
  const scalar::Program& program_;
  std::vector<ValueInfo> values_;
  std::vector<std::vector<Id>> dying_;  // The values that each instruction is the last to need.
  std::vector<Register> free_;
  std::vector<Block> blocks_;
  Code code_;
};

}  // namespace

Code assemble(const Source& source) { return Assembler(source).run(); }

}  // namespace trine::detail::cpu
