// Writing a user's body out as scalar instructions.
#pragma once

#include <span>
#include <unordered_map>
#include <vector>

#include "scalar/body.hpp"
#include "scalar/element.hpp"

namespace trine::detail::scalar {

/// The elements' registers, in order.
Values parts_of(std::span<const Element> elements);

class Expansion {
 public:
  /// Both must outlive this.
  Expansion(Builder& builder, const Body& body);
  Expansion(const Expansion&) = delete;
  Expansion& operator=(const Expansion&) = delete;
  virtual ~Expansion() = default;

  /// Records a block of the body, and returns its results.
  std::vector<Element> call(const Block& block, std::span<const Element> arguments);

 protected:
  /// Records one statement, and returns its result if it has one. This class has the verbs of an
  /// elementwise function.
  virtual Element expand(const Statement& statement, std::span<const Element> operands);

 private:
  void run(const Block& block);
  Element literal(DType dtype, const Constant& bits);
  Element operation(const Statement& statement, std::vector<Element> operands);
  Element read(Name variable);
  void assign(Name variable, Element value);
  void branch(Value condition, const Block& then);
  void loop(const Block& test, const Block& body);
  Value among_active(Value condition) const;
  void enter(Value condition);

  Builder& builder_;
  const Body& body_;
  std::vector<Element> values_;
  /// What variables hold, where that is known without reading them.
  std::unordered_map<Name, Element> contents_;
  /// The lanes that may change a variable or go round a loop. Unset for all.
  Value active_;
};

}  // namespace trine::detail::scalar
