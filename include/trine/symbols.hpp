// The values, variables and control flow in which users write the functions and kernels of
// custom.hpp. docs/custom.md is the manual.
//
// Everything here records and computes nothing. It throws ValueError outside a function or kernel,
// and for a value whose function, loop or branch has ended.
//
// The functions of symbols are not overloads of those of tensors, so that a name such as trine::exp
// stays one function, which can be passed on. Unqualified, `exp(x)` finds the right one for either.
#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <functional>
#include <span>
#include <string_view>

#include "trine/elementwise.hpp"
#include "trine/export.hpp"
#include "trine/scalar.hpp"

namespace trine::detail {
struct SymbolAccess;
}

namespace trine::custom {

/// One element, whose value is not known until the function runs. It has the operators and
/// elementwise functions of a tensor, with the same dtypes, results and errors.
///
/// A number is weak here too, and so is whatever is computed from numbers alone.
class TRINE_API Symbol {
 public:
  /// The number 0.
  Symbol() = default;
  /// A number that is known, and weak.
  Symbol(Scalar number) : number_(number), dtype_(number.dtype()) {}
  template <Number T>
  Symbol(T number) : Symbol(Scalar(number)) {}
  Symbol(const Symbol&) = default;
  // Assigning to a temporary, as in `array[i] = x`, would be lost, so it does not compile.
  Symbol& operator=(const Symbol&) & = default;
  ~Symbol() = default;

  /// The type of the element.
  DType dtype() const { return dtype_; }
  /// The same as the free function.
  Symbol astype(DType dtype) const;
  /// Throws TypeError: branch with `where` or `when`, and loop with `while_loop`.
  explicit operator bool() const;

  /// The elementwise function of that name, for bindings to other languages. Throws ValueError if
  /// there is none with so many operands.
  static Symbol apply(std::string_view function, std::span<const Symbol> operands);

 private:
  friend struct detail::SymbolAccess;

  Scalar number_ = 0;
  std::uint64_t trace_ = 0;  ///< 0 for a number that is known.
  std::uint32_t name_ = 0;
  DType dtype_ = int64;
  bool is_weak_ = true;
};

/// What a loop or a branch may change. It reads as the Symbol that it holds at that point.
class TRINE_API Variable {
 public:
  /// It has the initial value's dtype, unless one is given.
  explicit Variable(const Symbol& initial);
  Variable(const Symbol& initial, DType dtype) : Variable(initial.astype(dtype)) {}
  /// A new variable.
  Variable(const Variable& other) : Variable(other.value()) {}
  ~Variable() = default;

  /// Throws TypeError unless the value promotes to the variable's dtype, which never changes.
  Variable& operator=(const Symbol& value) &;
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): it then writes the value that it read.
  Variable& operator=(const Variable& other) & { return *this = other.value(); }

  /// The type of its values.
  DType dtype() const { return place_.dtype(); }
  /// What it holds now.
  Symbol value() const;
  /// The same as value().
  operator Symbol() const { return value(); }

 private:
  Symbol place_;
};

// Each of these calls its functions once, to record them.

/// Runs `then` only where the condition is nonzero, and `otherwise` only elsewhere.
TRINE_API void when(const Symbol& condition, const std::function<void()>& then,
                    const std::function<void()>& otherwise = {});

/// Runs the body while the condition is nonzero, and at most `limit` times. Throws TypeError unless
/// the limit is an integer.
TRINE_API void while_loop(const Symbol& limit, const std::function<Symbol()>& condition,
                          const std::function<void()>& body);

/// Runs the body for begin, begin + step and so on while that is below `end`. Throws TypeError
/// unless these are integers. A step below 1 throws ValueError if it is known, and otherwise runs
/// nothing.
TRINE_API void for_loop(const Symbol& begin, const Symbol& end, const Symbol& step,
                        const std::function<void(Symbol)>& body);
inline void for_loop(const Symbol& begin, const Symbol& end,
                     const std::function<void(Symbol)>& body) {
  for_loop(begin, end, 1, body);
}

// Reinterpreting.

/// The same bits as another dtype. Throws TypeError unless both are integers or real floats of one
/// size.
TRINE_API Symbol bitcast(const Symbol& x, DType dtype);

}  // namespace trine::custom

namespace trine::detail {
/// Symbols, variables and numbers, but not numbers alone, which belong to the tensors' functions.
template <class... T>
concept SymbolOperands = (std::convertible_to<const T&, custom::Symbol> && ...) &&
                         !(std::convertible_to<T, Scalar> && ...);

template <class... T>
custom::Symbol apply_to_symbols(std::string_view function, const T&... operands) {
  return custom::Symbol::apply(function, std::array<custom::Symbol, sizeof...(T)>{operands...});
}
}  // namespace trine::detail

namespace trine::custom {

#define TRINE_SYMBOL_1(spelling, function)         \
  template <detail::SymbolOperands X>              \
  Symbol spelling(const X& x) {                    \
    return detail::apply_to_symbols(#function, x); \
  }
#define TRINE_SYMBOL_2(spelling, function)            \
  template <class A, class B>                         \
    requires detail::SymbolOperands<A, B>             \
  Symbol spelling(const A& a, const B& b) {           \
    return detail::apply_to_symbols(#function, a, b); \
  }
#define TRINE_SYMBOL_3(function)                         \
  template <class A, class B, class C>                   \
    requires detail::SymbolOperands<A, B, C>             \
  Symbol function(const A& a, const B& b, const C& c) {  \
    return detail::apply_to_symbols(#function, a, b, c); \
  }
#define TRINE_SYMBOL_WITH_PARAMETER(function, fallback)             \
  template <detail::SymbolOperands X>                               \
  Symbol function(const X& x, const Symbol& parameter = fallback) { \
    return detail::apply_to_symbols(#function, x, parameter);       \
  }
#define TRINE_ONE(function) TRINE_SYMBOL_1(function, function)
#define TRINE_TWO(function) TRINE_SYMBOL_2(function, function)
#define TRINE_INFIX(sign, function) TRINE_TWO(function) TRINE_SYMBOL_2(operator sign, function)
#define TRINE_UPDATE(sign, function)                                 \
  TRINE_INFIX(sign, function)                                        \
  template <detail::OneOf<Symbol, Variable> Target>                  \
  Target& operator sign## = (Target & target, const Symbol& value) { \
    return target = function(target, value);                         \
  }

// The functions of elementwise.hpp, and their operators. `a += b` is `a = a + b`.
// clang-format off
TRINE_ONE(positive) TRINE_ONE(negative) TRINE_ONE(abs) TRINE_ONE(sign) TRINE_ONE(square)
TRINE_ONE(reciprocal) TRINE_ONE(sqrt) TRINE_ONE(rsqrt) TRINE_ONE(cbrt) TRINE_ONE(exp)
TRINE_ONE(exp2) TRINE_ONE(expm1) TRINE_ONE(log) TRINE_ONE(log2) TRINE_ONE(log10) TRINE_ONE(log1p)
TRINE_ONE(sin) TRINE_ONE(cos) TRINE_ONE(tan) TRINE_ONE(asin) TRINE_ONE(acos) TRINE_ONE(atan)
TRINE_ONE(sinh) TRINE_ONE(cosh) TRINE_ONE(tanh) TRINE_ONE(asinh) TRINE_ONE(acosh) TRINE_ONE(atanh)
TRINE_ONE(floor) TRINE_ONE(ceil) TRINE_ONE(round) TRINE_ONE(trunc) TRINE_ONE(isnan)
TRINE_ONE(isinf) TRINE_ONE(isfinite) TRINE_ONE(signbit) TRINE_ONE(conj) TRINE_ONE(real)
TRINE_ONE(imag) TRINE_ONE(angle) TRINE_ONE(logical_not) TRINE_ONE(bitwise_invert) TRINE_ONE(relu)
TRINE_ONE(sigmoid) TRINE_ONE(silu)

TRINE_TWO(floor_divide) TRINE_TWO(pow) TRINE_TWO(maximum) TRINE_TWO(minimum) TRINE_TWO(atan2)
TRINE_TWO(hypot) TRINE_TWO(logaddexp) TRINE_TWO(copysign) TRINE_TWO(nextafter)
TRINE_TWO(make_complex) TRINE_TWO(logical_xor)

TRINE_SYMBOL_1(operator+, positive) TRINE_SYMBOL_1(operator-, negative)
TRINE_SYMBOL_1(operator~, bitwise_invert) TRINE_SYMBOL_1(operator!, logical_not)
TRINE_UPDATE(+, add) TRINE_UPDATE(-, subtract) TRINE_UPDATE(*, multiply) TRINE_UPDATE(/, divide)
TRINE_UPDATE(%, remainder) TRINE_UPDATE(&, bitwise_and) TRINE_UPDATE(|, bitwise_or)
TRINE_UPDATE(^, bitwise_xor) TRINE_UPDATE(<<, bitwise_left_shift)
TRINE_UPDATE(>>, bitwise_right_shift)
TRINE_INFIX(==, equal) TRINE_INFIX(!=, not_equal) TRINE_INFIX(<, less) TRINE_INFIX(<=, less_equal)
TRINE_INFIX(>, greater) TRINE_INFIX(>=, greater_equal)
TRINE_INFIX(&&, logical_and) TRINE_INFIX(||, logical_or)

TRINE_SYMBOL_1(bitwise_not, bitwise_invert)
TRINE_SYMBOL_2(left_shift, bitwise_left_shift) TRINE_SYMBOL_2(right_shift, bitwise_right_shift)
TRINE_SYMBOL_3(fma) TRINE_SYMBOL_3(where) TRINE_SYMBOL_3(clip)
TRINE_SYMBOL_WITH_PARAMETER(leaky_relu, 0.01) TRINE_SYMBOL_WITH_PARAMETER(elu, 1.0)
TRINE_SYMBOL_WITH_PARAMETER(softplus, 1.0)

#undef TRINE_SYMBOL_1
#undef TRINE_SYMBOL_2
#undef TRINE_SYMBOL_3
#undef TRINE_SYMBOL_WITH_PARAMETER
#undef TRINE_ONE
#undef TRINE_TWO
#undef TRINE_INFIX
#undef TRINE_UPDATE

/// As trine::gelu.
template <detail::SymbolOperands X>
Symbol gelu(const X& x, GeluForm form = GeluForm::erf) {
  return detail::apply_to_symbols(form == GeluForm::tanh ? "gelu_tanh" : "gelu", x);
}
// clang-format on

/// Throws TypeError if the device lacks the dtype. The result is not weak.
template <detail::SymbolOperands X>
Symbol astype(const X& x, DType dtype) {
  return Symbol(x).astype(dtype);
}

}  // namespace trine::custom
