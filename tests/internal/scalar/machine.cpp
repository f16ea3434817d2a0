#include "internal/scalar/machine.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "scalar/rough.hpp"

namespace trine::test {

namespace {

using namespace detail::scalar;
using Bits = std::uint64_t;

template <class T>
T as(Bits bits) {
  T value{};
  std::memcpy(&value, &bits, sizeof(T));
  return value;
}

template <class T>
Bits bits_of(T value) {
  Bits bits = 0;
  std::memcpy(&bits, &value, sizeof(T));
  return bits;
}

template <class Function>
Bits with_type(Type type, const Function& function) {
  switch (type) {
    case Type::i32: return function(std::int32_t{});
    case Type::i64: return function(std::int64_t{});
    case Type::u64: return function(std::uint64_t{});
    case Type::f32: return function(float{});
    case Type::f64: return function(double{});
    default: return function(std::uint32_t{});
  }
}

[[noreturn]] void refuse(Opcode opcode) {
  throw std::logic_error("bad use of " + std::string(name(opcode)));
}

// One of the two floats around the true value, picked by its low bits.
float either_neighbour(double truth) {
  const auto nearest = static_cast<float>(truth);
  if (nearest == truth || !std::isnormal(nearest) || (bits_of(truth) >> 7 & 1) == 0) return nearest;
  return std::nextafter(nearest, nearest < truth ? std::numeric_limits<float>::max()
                                                 : std::numeric_limits<float>::lowest());
}

// A product with a reciprocal that is not correctly rounded.
float rough_divide(float a, float b) {
  const float inverse = either_neighbour(1.0 / b);
  return a * (std::fpclassify(inverse) == FP_SUBNORMAL ? 0 * inverse : inverse);
}

class Interpreter {
 public:
  Interpreter(const Machine& machine, const Program& program)
      : machine_(machine),
        program_(program),
        registers_(program.size()),
        partners_(program.size()) {
    std::vector<Id> open;
    for (Id id = 0; id < program.size(); ++id) {
      const Opcode opcode = program[id].opcode;
      if (opcode == Opcode::begin_if || opcode == Opcode::begin_loop ||
          opcode == Opcode::break_unless) {
        open.push_back(id);
      }
      if (opcode != Opcode::end_if && opcode != Opcode::end_loop) continue;
      partners_[open.back()] = id;
      open.pop_back();
      if (opcode == Opcode::end_if) continue;
      partners_[id] = open.back();
      open.pop_back();
    }
  }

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
        default: registers_[id] = compute(step);
      }
    }
  }

 private:
  Bits operand(const Instruction& step, std::size_t slot) const {
    return step.operands[slot] == no_id ? 0 : registers_[step.operands[slot]];
  }

  template <class T>
  T flush(T value) const {
    if constexpr (std::is_same_v<T, float>) {
      if (machine_.is_sloppy && std::fpclassify(value) == FP_SUBNORMAL) return value * 0;
    }
    return value;
  }

  Bits compute(const Instruction& step) const {
    const Bits a = operand(step, 0);
    const Bits b = operand(step, 1);
    switch (step.opcode) {
      case Opcode::constant: return step.immediate;
      case Opcode::variable:
      case Opcode::read:
      case Opcode::opaque:
      case Opcode::bitcast: return a;
      case Opcode::select: return a != 0 ? b : operand(step, 2);
      case Opcode::bit_and: return a & b;
      case Opcode::bit_or: return a | b;
      case Opcode::bit_xor: return a ^ b;
      case Opcode::bit_not:
        return a ^ (step.type == Type::boolean ? 1 : ~Bits{0} >> (64 - bit_width(step.type)));
      default: break;
    }
    return with_type(program_[step.operands[0]].type, [&]<class T>(T /*tag*/) {
      return arithmetic(step, flush(as<T>(a)), flush(as<T>(b)), flush(as<T>(operand(step, 2))));
    });
  }

  template <class T>
  Bits arithmetic(const Instruction& step, T a, T b, T c) const {
    switch (step.opcode) {
      case Opcode::equal: return a == b;
      case Opcode::not_equal: return a != b;
      case Opcode::less: return a < b;
      case Opcode::less_equal: return a <= b;
      case Opcode::is_nan: return std::isnan(a);
      case Opcode::convert: return convert_to(step.type, a);
      default: break;
    }
    if constexpr (std::is_integral_v<T>) {
      return bits_of(static_cast<T>(integer_arithmetic(step.opcode, a, b)));
    } else {
      return bits_of(flush(float_arithmetic(step, a, b, c)));
    }
  }

  template <class T>
  Bits convert_to(Type type, T a) const {
    return with_type(type, [&]<class To>(To /*tag*/) {
      if constexpr (std::is_integral_v<To> && !std::is_integral_v<T>) {
        using Limits = std::numeric_limits<To>;
        const Real whole = std::trunc(a);
        if (!(whole >= Limits::min() && whole <= Limits::max())) return bits_of(Limits::max() / 3);
      }
      return bits_of(flush(static_cast<To>(a)));
    });
  }

  template <class T>
  static Bits integer_arithmetic(Opcode opcode, T a, T b) {
    const auto x = static_cast<Bits>(a);
    const auto y = static_cast<Bits>(b);
    const bool shifts = opcode == Opcode::shift_left || opcode == Opcode::shift_right;
    if (shifts && y >= 8 * sizeof(T)) refuse(opcode);
    switch (opcode) {
      case Opcode::add: return x + y;
      case Opcode::subtract: return x - y;
      case Opcode::multiply: return x * y;
      case Opcode::divide: return b == 0 ? (refuse(opcode), 0) : static_cast<Bits>(a / b);
      case Opcode::negate: return 0 - x;
      case Opcode::abs: return a > 0 ? x : 0 - x;
      case Opcode::min: return static_cast<Bits>(std::min(a, b));
      case Opcode::max: return static_cast<Bits>(std::max(a, b));
      case Opcode::shift_left: return x << y;
      case Opcode::shift_right: return static_cast<Bits>(a >> y);
      default: refuse(opcode);
    }
  }

  template <class T>
  T float_arithmetic(const Instruction& step, T a, T b, T c) const {
    const Opcode opcode = step.opcode;
    if constexpr (std::is_same_v<T, float>) {
      if (machine_.is_sloppy && step.immediate == may_be_rough) return rough_divide(a, b);
      if (machine_.is_sloppy && opcode == Opcode::divide) return either_neighbour(double{a} / b);
      if (machine_.is_sloppy && opcode == Opcode::sqrt)
        return either_neighbour(std::sqrt(double{a}));
    }
    switch (opcode) {
      case Opcode::add: return a + b;
      case Opcode::subtract: return a - b;
      case Opcode::multiply: return a * b;
      case Opcode::divide: return a / b;
      case Opcode::multiply_add: return machine_.fuses ? std::fma(a, b, c) : a * b + c;
      case Opcode::negate: return -a;
      case Opcode::abs: return std::abs(a);
      // The machines differ in which operand a NaN leaves.
      case Opcode::min: return machine_.fuses ? std::min(b, a) : std::min(a, b);
      case Opcode::max: return machine_.fuses ? std::max(b, a) : std::max(a, b);
      case Opcode::sqrt: return std::sqrt(a);
      case Opcode::floor: return std::floor(a);
      case Opcode::ceil: return std::ceil(a);
      case Opcode::trunc: return std::trunc(a);
      case Opcode::round: return std::nearbyint(a);
      default: refuse(opcode);
    }
  }

  Machine machine_;
  const Program& program_;
  std::vector<Bits> registers_;
  /// Where each instruction that jumps goes.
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
    if (bit_width(step.type) == 64) refuse(step.opcode);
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
