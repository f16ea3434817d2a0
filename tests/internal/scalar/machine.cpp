#include "internal/scalar/machine.hpp"

#include <cstring>
#include <stdexcept>

namespace trine::test {

namespace {

using namespace detail::scalar;

class Interpreter {
 public:
  Interpreter(const Machine& machine, const Program& program)
      : arithmetic_(machine, program),
        program_(program),
        registers_(program.size()),
        partners_(jump_targets(program)) {}

  Bits& operator[](Value value) { return registers_[value.id()]; }

  void run() {
    for (Id id = 0; id < program_.size(); ++id) {
      const Instruction& step = program_[id];
      switch (step.opcode) {
        case Opcode::begin_if:
        case Opcode::break_unless: id = operand(step, 0) != 0 ? id : partners_[id]; break;
        case Opcode::end_loop: id = partners_[id]; break;
        case Opcode::assign: registers_[step.operands[0]] = operand(step, 1); break;
        case Opcode::external:
        case Opcode::fault:
        case Opcode::end_if:
        case Opcode::begin_loop: break;
        default: registers_[id] = arithmetic_.compute(step, registers_);
      }
    }
  }

 private:
  Bits operand(const Instruction& step, std::size_t slot) const {
    return registers_[step.operands[slot]];
  }

  Arithmetic arithmetic_;
  const Program& program_;
  std::vector<Bits> registers_;
  std::vector<Id> partners_;
};

// Appends the registers that hold an element as it is stored.
Element load(Builder& builder, DType dtype, Values& stored) {
  const auto input = [&](Type type) {
    return stored.emplace_back(builder.emit(Opcode::external, type));
  };
  if (itemsize(dtype) < 4) return decode(input(Type::u32), dtype);
  const Type type = register_type(dtype);
  return {dtype, input(type), is_complex(dtype) ? input(type) : Value()};
}

Values store(const Element& element) {
  if (itemsize(element.dtype) < 4) return {encode(element)};
  return is_complex(element.dtype) ? Values{element.real, element.imag} : Values{element.real};
}

void refuse_needless_width(const Program& program, const Signature& signature) {
  for (const DType dtype : {signature.input, signature.operand, signature.result}) {
    if (itemsize(part_dtype(dtype)) == 8) return;
  }
  for (const Instruction& step : program) {
    if (bit_width(step.type) == 64) throw std::logic_error("a needless 64-bit instruction");
  }
}

}  // namespace

Exacts run(const Machine& machine, const Formula& formula, const Signature& signature,
           std::span<const DType> operand_dtypes, const OperandLists& operands) {
  Builder builder({.has = [](Opcode, Type) { return false; }, .has_64_bits = false});
  std::vector<Element> elements;
  std::vector<Values> inputs(operand_dtypes.size());
  std::vector<std::vector<std::byte>> input_bytes;
  for (std::size_t k = 0; k < operand_dtypes.size(); ++k) {
    elements.push_back(cast(load(builder, signature.input, inputs[k]), operand_dtypes[k]));
    input_bytes.push_back(encode_values(operands.at(k), signature.input));
  }
  const Values outputs = store(formula(elements));
  refuse_needless_width(builder.program(), signature);

  Interpreter interpreter(machine, builder.program());
  const std::size_t input_size = itemsize(part_dtype(signature.input));
  const std::size_t output_size = itemsize(part_dtype(signature.result));
  std::vector<std::byte> results(operands[0].size() * itemsize(signature.result));
  for (std::size_t i = 0; i < operands[0].size(); ++i) {
    for (std::size_t k = 0; k < inputs.size(); ++k) {
      for (std::size_t part = 0; part < inputs[k].size(); ++part) {
        const std::size_t place = (i * inputs[k].size() + part) * input_size;
        std::memcpy(&interpreter[inputs[k][part]], &input_bytes[k][place], input_size);
      }
    }
    interpreter.run();
    for (std::size_t part = 0; part < outputs.size(); ++part) {
      const std::size_t place = (i * outputs.size() + part) * output_size;
      std::memcpy(&results[place], &interpreter[outputs[part]], output_size);
    }
  }
  return decode_values(results, signature.result);
}

}  // namespace trine::test
