#include "gpu/source_printer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "core/text.hpp"

namespace trine::detail::gpu {

using scalar::Id;
using scalar::Opcode;
using scalar::Type;

namespace {

template <class... Arguments>
std::string to_text(Arguments... arguments) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.data(), text.data() + text.size(), arguments...).ptr};
}

template <class Float>
std::string normal_digits(Float number) {
  return std::isnormal(number) ? to_text(number, std::chars_format::scientific) : "";
}

bool has_result(const scalar::Instruction& instruction, const External* external) {
  return instruction.type != Type::none ||
         (external != nullptr && external->intrinsic == Intrinsic::load);
}

bool has_effect(const scalar::Instruction& instruction, const External* external) {
  if (external == nullptr) return instruction.type == Type::none;
  if (external->intrinsic == Intrinsic::mask_faults) return false;
  return !has_result(instruction, external) || external->intrinsic == Intrinsic::atomic ||
         external->intrinsic == Intrinsic::compare_exchange;
}

// What an instruction computes, or all zeros if a second one need not give the same. `era` counts
// the points at which memory may have changed.
using Meaning = std::array<std::uint64_t, 5>;

Meaning meaning_of(const scalar::Instruction& instruction, const External* external,
                   const std::vector<Id>& operands, std::uint64_t era) {
  if (has_effect(instruction, external) || !has_result(instruction, external) ||
      instruction.opcode == Opcode::variable || instruction.opcode == Opcode::read ||
      (external != nullptr && external->intrinsic == Intrinsic::shuffle)) {
    return {};
  }
  const auto join = [](auto high, std::uint64_t low) {
    return (static_cast<std::uint64_t>(high) << 32U) | low;
  };
  Meaning meaning{join(instruction.opcode, static_cast<std::uint64_t>(instruction.type)),
                  instruction.immediate};
  std::ranges::copy(operands, meaning.begin() + 2);
  if (external != nullptr) {
    meaning[1] = join(external->intrinsic, external->which);
    meaning[3] = join(external->memory, external->bytes);
    meaning[4] = external->intrinsic == Intrinsic::load ? era : 0;
  }
  return meaning;
}

}  // namespace

SourcePrinter::SourcePrinter(const KernelProgram& kernel)
    : kernel_(kernel),
      operands_(kernel.program.size()),
      firsts_(kernel.program.size()),
      is_live_(kernel.program.size()),
      names_(kernel.program.size()) {
  find_operands();
  merge_repeats();
  find_live();
}

const External* SourcePrinter::external_of(const Instruction& instruction) const {
  return instruction.opcode == Opcode::external ? &kernel_.externals[instruction.immediate]
                                                : nullptr;
}

void SourcePrinter::find_operands() {
  std::vector<Id> mask;
  for (Id id = 0; id < operands_.size(); ++id) {
    const Instruction& instruction = kernel_.program[id];
    std::vector<Id>& operands = operands_[id];
    if (const External* external = external_of(instruction)) {
      operands = external->operands;
      if (external->intrinsic == Intrinsic::mask_faults) mask = operands;
      continue;
    }
    operands.assign(instruction.operands.begin(), instruction.operands.end());
    std::erase(operands, scalar::no_id);
    if (instruction.opcode == Opcode::fault && !mask.empty()) operands.push_back(mask[0]);
  }
}

// Value numbering: a repeat's users take the first result, for as long as that is in scope.
void SourcePrinter::merge_repeats() {
  std::map<Meaning, Id> known;
  std::vector<std::vector<std::map<Meaning, Id>::iterator>> scopes(1);
  std::uint64_t era = 0;
  for (Id id = 0; id < operands_.size(); ++id) {
    const Instruction& instruction = kernel_.program[id];
    const External* external = external_of(instruction);
    for (Id& operand : operands_[id]) operand = firsts_[operand];
    firsts_[id] = id;
    const Opcode opcode = instruction.opcode;
    if (opcode == Opcode::begin_loop ||
        (external != nullptr && has_effect(instruction, external))) {
      ++era;
    }
    if (opcode == Opcode::begin_if || opcode == Opcode::begin_loop) scopes.emplace_back();
    if (opcode == Opcode::end_if || opcode == Opcode::end_loop) {
      for (const auto entry : scopes.back()) known.erase(entry);
      scopes.pop_back();
    }
    const Meaning meaning = meaning_of(instruction, external, operands_[id], era);
    if (meaning == Meaning{}) continue;
    const auto [entry, is_new] = known.try_emplace(meaning, id);
    if (is_new) scopes.back().push_back(entry);
    firsts_[id] = entry->second;
  }
}

void SourcePrinter::find_live() {
  for (std::size_t id = operands_.size(); id-- > 0;) {
    const Instruction& instruction = kernel_.program[id];
    if (!is_live_[id] && !has_effect(instruction, external_of(instruction))) continue;
    is_live_[id] = true;
    for (const Id operand : operands_[id]) is_live_[operand] = true;
  }
}

std::string SourcePrinter::body() {
  std::string text;
  std::size_t depth = 1;
  const auto add_line = [&](const std::string& line) {
    if (line.starts_with('}')) --depth;
    text.append(2 * depth, ' ').append(line) += '\n';
    if (line.ends_with('{')) ++depth;
  };
  const auto is_constant = [&](Id id) { return kernel_.program[id].opcode == Opcode::constant; };
  for (Id id = 0; id < operands_.size(); ++id) {
    if (!is_live_[id]) continue;
    const Instruction& instruction = kernel_.program[id];
    const External* external = external_of(instruction);
    std::string code = substitute(pattern(id), id);
    if (is_constant(id) || (external != nullptr && external->intrinsic <= Intrinsic::group)) {
      names_[id] = std::move(code);
      continue;
    }
    if (!has_result(instruction, external)) {
      add_line(code);
      continue;
    }
    names_[id] = text_of('v', id);
    // An expression of literals alone is folded by stricter rules: in WGSL it may not overflow.
    if (!operands_[id].empty() && std::ranges::all_of(operands_[id], is_constant) &&
        external == nullptr && instruction.opcode != Opcode::variable) {
      std::string& first = names_[operands_[id][0]];
      const std::string given = std::exchange(first, text_of('c', id));
      add_line(text_of(declaration(first, operand(instruction, 0).type, false), " = ", given, ';'));
      code = substitute(pattern(id), id);
      first = given;
    }
    const bool is_mutable = instruction.opcode == Opcode::variable;
    add_line(text_of(declaration(names_[id], instruction.type, is_mutable), " = ", code, ';'));
  }
  return text;
}

std::string SourcePrinter::pattern(Id id) {
  const Instruction& instruction = kernel_.program[id];
  switch (instruction.opcode) {
    case Opcode::constant:
      if (instruction.type == Type::boolean) return instruction.immediate != 0 ? "true" : "false";
      return literal(instruction.type, instruction.immediate);
    case Opcode::external: return intrinsic(*external_of(instruction));
    case Opcode::variable:
    case Opcode::read: return "$0";
    case Opcode::assign: return "$0 = $1;";
    case Opcode::begin_if: return "if ($0) {";
    case Opcode::begin_loop: return text_of(endless_loop(), " {");
    case Opcode::break_unless: return "if (!$0) { break; }";
    case Opcode::end_if:
    case Opcode::end_loop: return "}";
    case Opcode::fault:
      return text_of(operands_[id].size() == 2 ? "if ($0 & $1)" : "if ($0)",
                     " { faults |= ", instruction.immediate, "u; }");
    default: return operation(instruction);
  }
}

std::string SourcePrinter::substitute(std::string_view pattern, Id id) const {
  std::string text;
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '$') {
      text += names_[operands_[id].at(static_cast<std::size_t>(pattern[++at] - '0'))];
    } else {
      text += pattern[at];
    }
  }
  return text;
}

std::string SourcePrinter::unhidden(const Instruction& instruction, std::size_t position) const {
  const Instruction& given = operand(instruction, position);
  const bool is_hidden =
      given.opcode == Opcode::opaque && operand(given, 0).opcode != Opcode::constant;
  return is_hidden ? names_[firsts_[given.operands[0]]] : text_of('$', position);
}

std::string SourcePrinter::infix(const Instruction& instruction) {
  const bool is_boolean = instruction.type == Type::boolean;
  switch (instruction.opcode) {
    case Opcode::add: return "$0 + $1";
    case Opcode::subtract: return "$0 - $1";
    case Opcode::multiply: return "$0 * $1";
    case Opcode::divide: return "$0 / $1";
    case Opcode::bit_and: return "$0 & $1";
    case Opcode::bit_or: return "$0 | $1";
    case Opcode::bit_xor: return is_boolean ? "$0 != $1" : "$0 ^ $1";
    case Opcode::bit_not: return is_boolean ? "!$0" : "~$0";
    case Opcode::shift_left: return "$0 << u32($1)";
    case Opcode::shift_right: return "$0 >> u32($1)";
    case Opcode::equal: return "$0 == $1";
    case Opcode::not_equal: return "$0 != $1";
    case Opcode::less: return "$0 < $1";
    case Opcode::less_equal: return "$0 <= $1";
    default: return "";
  }
}

std::string SourcePrinter::digits(Type type, std::uint64_t bits) {
  if (type == Type::f64) return normal_digits(std::bit_cast<double>(bits));
  return normal_digits(std::bit_cast<float>(static_cast<std::uint32_t>(bits)));
}

std::string SourcePrinter::hexadecimal(std::uint64_t bits) { return "0x" + to_text(bits, 16); }

}  // namespace trine::detail::gpu
