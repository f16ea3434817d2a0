// The scalar language: C++ expressions over symbolic values, which record a Program.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <type_traits>
#include <vector>

#include "scalar/program.hpp"

namespace trine::detail::scalar {

class Builder;

/// The result of an instruction. Operands of one operation must have one type; a C++ number takes
/// the type of the value beside it. A mismatch is a bug in trine and throws Error.
class Value {
 public:
  Value() = default;
  Value(Builder& builder, Id id, Type type) : builder_(&builder), id_(id), type_(type) {}

  Builder& builder() const { return *builder_; }
  Id id() const { return id_; }
  Type type() const { return type_; }
  bool is_set() const { return builder_ != nullptr; }

  /// A constant of this value's type.
  template <class T>
  Value like(T number) const;

 private:
  Builder* builder_ = nullptr;
  Id id_ = no_id;
  Type type_ = Type::none;
};

using Values = std::vector<Value>;

class Builder {
 public:
  explicit Builder(Target target) : target_(target) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;

  const Target& target() const { return target_; }
  bool has(Opcode opcode, Type type) const { return target_.has(opcode, type); }
  const Program& program() const { return program_; }

  /// Appends an instruction as it is given.
  Value emit(Opcode opcode, Type type, std::initializer_list<Value> operands = {},
             std::uint64_t immediate = 0);

  Value constant_bits(Type type, std::uint64_t bits) {
    return emit(Opcode::constant, type, {}, bit_width(type) == 64 ? bits : bits & 0xFFFFFFFFU);
  }
  /// The number converted to `type`.
  template <class T>
    requires std::is_arithmetic_v<T>
  Value constant(Type type, T number) {
    if (is_float(type)) return float_constant(type, static_cast<double>(number));
    if (type == Type::boolean) return constant_bits(type, number != T{} ? 1 : 0);
    if constexpr (std::integral<T>) {
      return constant_bits(type, static_cast<std::uint64_t>(number));
    } else {
      return constant_bits(type, static_cast<std::uint64_t>(static_cast<std::int64_t>(number)));
    }
  }

  /// What `compute` returns where the condition holds, and `otherwise` elsewhere. Unlike select it
  /// skips the work when no lane needs it, which suits rare, costly cases.
  Values branch(Value condition, const Values& otherwise, const std::function<Values()>& compute);

  /// Replaces `state` by `step(state)` while `condition(state)` holds, at most `bound` times.
  Values loop(const Values& state, std::uint32_t bound,
              const std::function<Value(const Values&)>& condition,
              const std::function<Values(const Values&)>& step);

  /// Raises the fault where the condition holds. Not for use inside branch or loop.
  void fault(Value condition, Fault fault);

  /// What `compute` returns. It is called again for the same key, operands and `needed` only after
  /// the block of the last call has ended.
  Values once(std::uint64_t key, const Values& operands, const std::function<Values()>& compute);

  /// Whether a block may run on lanes whose condition is false, as in vector code.
  bool runs_idle_lanes() const { return runs_idle_lanes_; }
  /// False on lanes that lie past the end of an array and hold any bits. Unset if there are none.
  Value needed() const { return needed_; }

 protected:
  Builder(Target target, bool runs_idle_lanes)
      : target_(target), runs_idle_lanes_(runs_idle_lanes) {}
  void set_needed(Value condition) { needed_ = condition; }

 private:
  struct Remembered {
    std::uint64_t key;
    std::vector<Id> operands;
    Values results;
    std::size_t end;  ///< The program's length when they were made.
  };

  Value float_constant(Type type, double number);

  Target target_;
  bool runs_idle_lanes_ = true;
  Value needed_;
  Program program_;
  std::vector<Remembered> remembered_;
};

template <class T>
Value Value::like(T number) const {
  return builder_->constant(type_, number);
}

/// An instruction whose operands and result all have one type.
Value emit_uniform(Opcode opcode, std::initializer_list<Value> operands);

#define TRINE_VALUE_FUNCTION(function) \
  Value function(Value a, Value b);    \
  template <class T>                   \
    requires std::is_arithmetic_v<T>   \
  Value function(Value a, T b) {       \
    return function(a, a.like(b));     \
  }                                    \
  template <class T>                   \
    requires std::is_arithmetic_v<T>   \
  Value function(T a, Value b) {       \
    return function(b.like(a), b);     \
  }

TRINE_VALUE_FUNCTION(operator+)
TRINE_VALUE_FUNCTION(operator-)
TRINE_VALUE_FUNCTION(operator*)
TRINE_VALUE_FUNCTION(operator/)
/// For integers, with the sign of a.
TRINE_VALUE_FUNCTION(operator%)
TRINE_VALUE_FUNCTION(operator&)
TRINE_VALUE_FUNCTION(operator|)
TRINE_VALUE_FUNCTION(operator^)
TRINE_VALUE_FUNCTION(operator<<)
TRINE_VALUE_FUNCTION(operator>>)
TRINE_VALUE_FUNCTION(operator==)
TRINE_VALUE_FUNCTION(operator!=)
TRINE_VALUE_FUNCTION(operator<)
TRINE_VALUE_FUNCTION(operator<=)
TRINE_VALUE_FUNCTION(operator>)
TRINE_VALUE_FUNCTION(operator>=)
TRINE_VALUE_FUNCTION(min)
TRINE_VALUE_FUNCTION(max)
#undef TRINE_VALUE_FUNCTION

Value operator-(Value a);
Value operator~(Value a);
/// For booleans, as are `&`, `|` and `^`.
Value operator!(Value a);

Value abs(Value a);
Value sqrt(Value a);
Value floor(Value a);
Value ceil(Value a);
Value trunc(Value a);
Value round(Value a);
Value is_nan(Value a);
Value opaque(Value a);
/// a * b + c; floats round once or twice.
Value multiply_add(Value a, Value b, Value c);
/// The upper half of the product of two u32, on any target.
Value multiply_high(Value a, Value b);

Value select(Value condition, Value if_true, Value if_false);
template <class T>
  requires std::is_arithmetic_v<T>
Value select(Value condition, Value if_true, T if_false) {
  return select(condition, if_true, if_true.like(if_false));
}
template <class T>
  requires std::is_arithmetic_v<T>
Value select(Value condition, T if_true, Value if_false) {
  return select(condition, if_false.like(if_true), if_false);
}

/// As static_cast does, booleans included.
Value convert(Value a, Type type);
Value bitcast(Value a, Type type);

}  // namespace trine::detail::scalar
