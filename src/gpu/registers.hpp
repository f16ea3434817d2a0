// Treating a Value, an Element, an Accumulator or a vector of them as a list of registers.
#pragma once

#include <cstddef>
#include <vector>

#include "scalar/element.hpp"

namespace trine::detail::gpu {

using scalar::Accumulator;
using scalar::Element;
using scalar::Type;
using scalar::Value;
using scalar::Values;
using Elements = std::vector<Element>;

template <class Visitor>
void visit_registers(Value& value, const Visitor& visit) {
  if (value.is_set()) visit(value);
}
template <class Visitor>
void visit_registers(Element& element, const Visitor& visit) {
  visit_registers(element.real, visit);
  visit_registers(element.imag, visit);
}
template <class Visitor>
void visit_registers(Accumulator& accumulator, const Visitor& visit) {
  visit_registers(accumulator.value, visit);
  visit_registers(accumulator.position, visit);
}
template <class T, class Visitor>
void visit_registers(std::vector<T>& items, const Visitor& visit) {
  for (T& item : items) visit_registers(item, visit);
}

template <class T>
Values registers_of(T item) {
  Values registers;
  visit_registers(item, [&](Value& value) { registers.push_back(value); });
  return registers;
}

/// The inverse of registers_of, for something of the same form as `item`.
template <class T>
T with_registers(T item, const Values& registers) {
  std::size_t next = 0;
  visit_registers(item, [&](Value& value) { value = registers.at(next++); });
  return item;
}

/// scalar::select, register by register.
template <class T>
T choose(Value condition, T if_true, const T& if_false) {
  const Values others = registers_of(if_false);
  std::size_t next = 0;
  visit_registers(if_true,
                  [&](Value& value) { value = select(condition, value, others.at(next++)); });
  return if_true;
}

/// The registers' bits as u32 words, the low word of a wide one first.
Values to_words(const Values& registers);
/// The register that starts at `words[next]`. Moves `next` past it.
Value from_words(const Values& words, std::size_t& next, Type type);
/// The same for an element's registers.
Element element_from_words(const Values& words, std::size_t& next, DType dtype);

/// Mutable registers that hold a T.
template <class T>
class Variable {
 public:
  explicit Variable(T initial) : registers_(std::move(initial)) {
    visit_registers(registers_, [](Value& value) {
      value = value.builder().emit(scalar::Opcode::variable, value.type(), {value});
    });
  }

  /// The value at this point.
  T get() const {
    T current = registers_;
    visit_registers(current, [](Value& value) {
      value = value.builder().emit(scalar::Opcode::read, value.type(), {value});
    });
    return current;
  }

  void set(const T& fresh) const { assign(registers_of(registers_), registers_of(fresh)); }

 private:
  static void assign(const Values& variables, const Values& values) {
    for (std::size_t i = 0; i < variables.size(); ++i) {
      variables[i].builder().emit(scalar::Opcode::assign, Type::none, {variables[i], values.at(i)});
    }
  }

  T registers_;
};

}  // namespace trine::detail::gpu
