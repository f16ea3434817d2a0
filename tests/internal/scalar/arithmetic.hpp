// What the instructions of the scalar IR mean, for the tests' interpreters.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "scalar/rough.hpp"

namespace trine::test {

/// None of these machines has an optional opcode.
struct Machine {
  std::string_view name;
  /// Whether multiply_add rounds once.
  bool fuses = false;
  /// Whether it flushes subnormal float32 numbers, and its float32 quotients and square roots are
  /// as likely to round the wrong way as the right one.
  bool is_sloppy = false;
};

/// What a register holds, from its lowest bit, the rest being zero.
using Bits = std::uint64_t;

/// For each instruction that jumps, the one after which it goes on.
inline std::vector<detail::scalar::Id> jump_targets(const detail::scalar::Program& program) {
  using detail::scalar::Id;
  using enum detail::scalar::Opcode;
  std::vector<Id> targets(program.size());
  std::vector<Id> open;
  for (Id id = 0; id < program.size(); ++id) {
    const detail::scalar::Opcode opcode = program[id].opcode;
    if (opcode == begin_if || opcode == begin_loop || opcode == break_unless) open.push_back(id);
    if (opcode != end_if && opcode != end_loop) continue;
    targets[open.back()] = id;
    open.pop_back();
    if (opcode == end_if) continue;
    targets[id] = open.back();
    open.pop_back();
  }
  return targets;
}

class Arithmetic {
  using Instruction = detail::scalar::Instruction;
  using Opcode = detail::scalar::Opcode;
  using Type = detail::scalar::Type;

 public:
  Arithmetic(const Machine& machine, const detail::scalar::Program& program)
      : machine_(machine), program_(program) {}

  /// The result of an instruction that has one and is not external. Throws if the instruction
  /// breaks a rule of program.hpp.
  Bits compute(const Instruction& step, std::span<const Bits> registers) const {
    const auto operand = [&](std::size_t slot) {
      return step.operands[slot] == detail::scalar::no_id ? 0 : registers[step.operands[slot]];
    };
    const Bits a = operand(0);
    const Bits b = operand(1);
    switch (step.opcode) {
      case Opcode::constant: return step.immediate;
      case Opcode::variable:
      case Opcode::read:
      case Opcode::opaque:
      case Opcode::bitcast: return a;
      case Opcode::select: return a != 0 ? b : operand(2);
      case Opcode::bit_and: return a & b;
      case Opcode::bit_or: return a | b;
      case Opcode::bit_xor: return a ^ b;
      case Opcode::bit_not:
        return a ^ (step.type == Type::boolean ? 1 : ~Bits{0} >> (64 - bit_width(step.type)));
      default: break;
    }
    return with_type(program_[step.operands[0]].type, [&]<class T>(T /*tag*/) {
      return arithmetic(step, flush(as<T>(a)), flush(as<T>(b)), flush(as<T>(operand(2))));
    });
  }

 private:
  template <class T>
  static T as(Bits bits) {
    T value{};
    std::memcpy(&value, &bits, sizeof(T));
    return value;
  }

  template <class T>
  static Bits bits_of(T value) {
    Bits bits = 0;
    std::memcpy(&bits, &value, sizeof(T));
    return bits;
  }

  template <class Function>
  static Bits with_type(Type type, const Function& function) {
    switch (type) {
      case Type::i32: return function(std::int32_t{});
      case Type::i64: return function(std::int64_t{});
      case Type::u64: return function(std::uint64_t{});
      case Type::f32: return function(float{});
      case Type::f64: return function(double{});
      default: return function(std::uint32_t{});
    }
  }

  [[noreturn]] static void refuse(Opcode opcode) {
    throw std::logic_error("bad use of " + std::string(name(opcode)));
  }

  // One of the two floats around the true value, picked by its low bits.
  static float either_neighbour(double truth) {
    const auto nearest = static_cast<float>(truth);
    if (nearest == truth || !std::isnormal(nearest) || (bits_of(truth) >> 7 & 1) == 0)
      return nearest;
    return std::nextafter(nearest, nearest < truth ? std::numeric_limits<float>::max()
                                                   : std::numeric_limits<float>::lowest());
  }

  // A product with a reciprocal that is not correctly rounded.
  static float rough_divide(float a, float b) {
    const float inverse = either_neighbour(1.0 / b);
    return a * (std::fpclassify(inverse) == FP_SUBNORMAL ? 0 * inverse : inverse);
  }

  template <class T>
  T flush(T value) const {
    if constexpr (std::is_same_v<T, float>) {
      if (machine_.is_sloppy && std::fpclassify(value) == FP_SUBNORMAL) return value * 0;
    }
    return value;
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
        const long double whole = std::trunc(a);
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
      if (machine_.is_sloppy && step.immediate == detail::scalar::may_be_rough)
        return rough_divide(a, b);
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
  const detail::scalar::Program& program_;
};

}  // namespace trine::test
