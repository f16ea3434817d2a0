// What each elementwise op must give, and the check of a list of results against that.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "support/samples.hpp"

namespace trine::test {

/// What the operands are converted to first.
enum class Takes : std::uint8_t {
  as_given,
  no_bool,         ///< As given, but bool is refused.
  bool_as_int8,    ///< Otherwise as given.
  smallest_float,  ///< For bools and integers, as are the next two.
  default_float,
  complex_part,  ///< float32 at least.
};

enum class Gives : std::uint8_t { same, boolean, real, complex };

/// The true result for converted operands of the given dtype.
template <class Number, class Result = Number>
using Reference = Result (*)(Number x, Number y, Number z, DType dtype);

/// One row of the table. An op is refused for the kinds of dtype that it has no reference for.
struct OpCase {
  std::string_view name;
  int arity;
  Tensor (*call)(const Tensor& a, const Tensor& b, const Tensor& c, double parameter);
  Tensor (*binary)(Operand a, Operand b) = nullptr;  ///< For calls with a number.
  Takes takes = Takes::as_given;
  Gives gives = Gives::same;
  Reference<WideInteger> integer = nullptr;  ///< The result wraps afterwards.
  Reference<Real, Exact> real = nullptr;
  Reference<Exact> complex = nullptr;
  /// The errors allowed. With 0, the result is the reference's, correctly rounded.
  double ulps = 0;
  double complex_ulps = 0;
  double webgpu_ulps = 0;  ///< Where WebGPU may be further off than `ulps`.
  /// For an ill-conditioned result, the magnitude in whose ulp the error is counted; NaN where
  /// the result is left open.
  Reference<Exact, Real> scale = nullptr;
  bool any_zero_sign = false;
  /// Whether a normal operand near the smallest leads to a subnormal step that decides the result,
  /// which is then open on a device that flushes.
  bool has_subnormal_steps = false;
  /// A number that the public function takes after its tensor; the references get it as y.
  std::optional<double> parameter{};
  /// What a bool becomes, where that is an exception to `takes`.
  std::optional<DType> bool_becomes{};
};

std::span<const OpCase> op_cases();

/// The dtypes in which an op runs.
struct Signature {
  DType input;
  DType operand;
  DType result;
};
/// Nothing if the op refuses the dtype.
std::optional<Signature> signature_of(const OpCase& op, DType input, bool has_float64);

/// Whether a negative second operand is an error.
bool needs_natural_exponents(const OpCase& op, DType input);
/// The lists, with the second changed to the op's parameter or to natural numbers if it needs that.
OperandLists operands_for(const OpCase& op, DType input, OperandLists lists);

struct Verdict {
  double worst_ulps = 0;
  std::string failure;  ///< Empty if every result is good.
};
/// Checks one result for each operand, or several rounds of them. `like_webgpu` allows what
/// docs/numerics.md allows there.
Verdict judge(const OpCase& op, const Signature& signature, const OperandLists& operands,
              const Exacts& results, bool like_webgpu);

}  // namespace trine::test
