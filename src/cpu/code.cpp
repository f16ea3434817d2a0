#include "cpu/code.hpp"

#include <algorithm>
#include <span>

#include "core/text.hpp"
#include "cpu/loops/cipher_loops.hpp"

namespace trine::detail::cpu {

namespace {

bool has_loop(scalar::Opcode opcode, scalar::Type type) {
  return find_cipher(opcode, type) != nullptr || find_elementary(opcode, type) != nullptr ||
         find_arithmetic(opcode, type, type) != nullptr;
}

std::string describe(const Access& access) {
  const char* part = access.part == 0 ? ".real" : ".imag";
  return text_of("array ", access.slot, access.parts == 2 ? part : "");
}

std::string describe(const Sum<Register>& sum) {
  const auto weighted = [](const Weight<Register>& weight, const std::string& value) {
    return text_of(weight.is_negative ? "-" : "",
                   weight.number ? text_of('r', *weight.number, " * ") : "", value);
  };
  const auto add_up = [&](std::span<const Term<Register>> terms) {
    std::string text;
    for (const auto& [value, weight] : terms)
      text +=
          text_of(text.empty() ? "" : " + ", weighted(weight, value ? text_of('r', *value) : "0"));
    return terms.size() > 1 ? text_of('(', text, ')') : text;
  };
  const std::span terms(sum.terms);
  return text_of(weighted(sum.scale, add_up(terms.first(sum.shape.inner))), " + ",
                 add_up(terms.last(sum.shape.outer)));
}

std::string describe(const Instruction& instruction, const Code& code, std::string_view formula) {
  std::string operands;
  for (const Register operand : instruction.operands) {
    if (operand != 0) operands += text_of(operands.empty() ? "r" : ", r", operand);
  }
  const std::string result = text_of('r', instruction.result, ": ", name(instruction.type), " = ");
  const std::string array = describe(instruction.access);
  switch (instruction.action) {
    case Action::sum: return result + describe(code.sums[instruction.sum]);
    case Action::load: return text_of(result, "load ", array);
    case Action::number: return text_of(result, "number ", array);
    case Action::gather: return text_of(result, "gather ", array, " at ", operands);
    case Action::repeat: return text_of(result, "repeat ", operands);
    case Action::store: return text_of("store ", operands, " to array ", instruction.access.slot);
    case Action::fault: return text_of("fault if ", operands);
    case Action::jump: return text_of("go to ", instruction.result);
    case Action::narrow: return text_of("keep to the lanes where ", operands);
    case Action::widen: return "go back to the lanes before";
    case Action::jump_unless:
      return text_of("go to ", instruction.result, " unless any ", operands);
    default: break;
  }
  if (!formula.empty()) return text_of(result, formula, " of ", operands);
  return text_of(result, name(instruction.opcode), '(', operands, ')');
}

std::string heading(std::size_t segment) {
  switch (cadence_of(segment)) {
    case Cadence::block: return "for each block of rows:\n";
    case Cadence::change: return "for a run of tiles:\n";
    default: return "for each tile:\n";
  }
}

}  // namespace

Source::Source() : builder({.has = has_loop}) {}

scalar::Value Source::emit(Action action, scalar::Type type, Access access,
                           std::initializer_list<scalar::Value> operands) {
  externals.push_back({action, access});
  return builder.emit(scalar::Opcode::external, type, operands, externals.size() - 1);
}

std::string to_string(const Code& code) {
  std::string text;
  if (code.literals.size() > 1)
    text += text_of("r1 to r", code.literals.size() - 1, " are literals\n");
  for (const Instruction& constant : code.constants) {
    text += text_of('r', constant.result, " is constant ", constant.access.slot, '\n');
  }
  if (code.inputs > 0) text += text_of("the totals are from r", code.first_input(), " on\n");
  for (std::size_t segment = 0; segment < code.segments.size(); ++segment) {
    const Register begin = code.segments[segment].begin;
    const Register end = code.segments[segment].end;
    if (begin != end) text += heading(segment);
    for (std::size_t position = begin; position < end; ++position) {
      const auto found = code.formulas.find(position);
      const std::string_view formula = found != code.formulas.end() ? found->second.c_str() : "";
      text += text_of(position, "  ", describe(code.instructions[position], code, formula), '\n');
    }
  }
  if (!code.results.empty()) text += "the sweeps reduce";
  for (std::size_t i = 0; i < code.results.size(); ++i) {
    text += text_of(i == 0 ? " r" : ", r", code.results[i]);
    if (code.factors[i] != 0) text += text_of(" * r", code.factors[i]);
  }
  if (!code.results.empty()) text += '\n';
  return text;
}

}  // namespace trine::detail::cpu
