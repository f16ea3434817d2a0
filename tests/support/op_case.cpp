#include "support/op_case.hpp"

#include <algorithm>
#include <cmath>
#include <sstream>

#include "support/accuracy.hpp"

namespace trine::test {

namespace {

using Operands = std::array<Exact, 3>;

bool is_inexact(DType dtype) { return is_floating(dtype) || is_complex(dtype); }
bool has_nan(Exact z) { return std::isnan(z.real()) || std::isnan(z.imag()); }

DType smallest_float_for(DType dtype) {
  if (itemsize(dtype) == 1) return float16;
  return itemsize(dtype) == 2 ? float32 : float64;
}

DType operand_dtype(Takes takes, DType input) {
  if (takes == Takes::complex_part && !is_complex(input)) {
    const DType smallest = is_floating(input) ? input : smallest_float_for(input);
    return smallest == float64 ? float64 : float32;
  }
  if (is_inexact(input)) return input;
  if (takes == Takes::smallest_float) return smallest_float_for(input);
  if (takes == Takes::default_float) return float64;
  return takes == Takes::bool_as_int8 && input == bool_ ? int8 : input;
}

Exact truth_of(const OpCase& op, const Signature& signature, const Operands& operands) {
  const auto& [x, y, z] = operands;
  const DType dtype = signature.operand;
  if (is_complex(dtype)) return op.complex(x, y, z, dtype);
  if (is_floating(dtype)) return op.real(x.real(), y.real(), z.real(), dtype);
  const auto whole = [](Exact value) { return static_cast<WideInteger>(value.real()); };
  return wrap_to(op.integer(whole(x), whole(y), whole(z), dtype), signature.result);
}

double allowed_ulps(const OpCase& op, const Signature& signature, bool like_webgpu) {
  if (!is_inexact(signature.result)) return 0;
  if (is_complex(signature.operand)) return op.complex_ulps;
  const double ulps = std::max(op.ulps, like_webgpu ? op.webgpu_ulps : 0);
  // A narrow float is a float32 result, rounded.
  return itemsize(signature.result) < 4 && ulps > 0 ? 0.5 + ulps / 4096 : ulps;
}

// Where C99 may leave open the signs of a complex result's zeros and infinities, or a zero can only
// come from rounded terms that cancel.
bool has_open_signs(Exact x, Exact y, Exact truth) {
  if (!is_finite(y) || (!is_finite(x) && y != Exact(0)) ||
      (x.real() * x.imag() != 0 && y.real() * y.imag() != 0))
    return true;
  return !is_finite(x) &&
         (has_nan(x) || has_nan(truth) || (std::isinf(x.real()) && std::isinf(x.imag())));
}

bool is_nearly_subnormal(Exact z, DType dtype) {
  const Real epsilon = ulp_at(1, dtype);
  const auto is_tiny = [&](Real part) {
    return part != 0 && flushed(part * epsilon, dtype) == Exact(0);
  };
  return is_tiny(z.real()) || is_tiny(z.imag());
}

struct Comparison {
  Exact truth;
  double error;
};

struct Judge {
  const OpCase& op;
  Signature signature;
  bool like_webgpu;
  double allowed = allowed_ulps(op, signature, like_webgpu);

  Comparison compare(Exact actual, const Operands& operands) const {
    const auto& [x, y, z] = operands;
    Exact truth = truth_of(op, signature, operands);
    if (allowed == 0 && is_inexact(signature.result)) truth = round_to(truth, signature.result);
    Leeway leeway{.may_flush = like_webgpu, .any_zero_sign = op.any_zero_sign};
    if (op.scale != nullptr) leeway.scale = op.scale(x, y, z, signature.operand);
    if (std::isnan(leeway.scale)) return {truth, 0};
    if (is_complex(signature.result) && allowed > 0 && has_open_signs(x, y, truth)) {
      leeway.any_zero_sign = leeway.any_infinity_sign = true;
    }
    return {truth, ulp_error(actual, truth, signature.result, leeway)};
  }

  // The closest match, whichever of the subnormal operands the device took for zero.
  Comparison compare_with_flushing(Exact actual, const Operands& operands) const {
    Comparison best = compare(actual, operands);
    if (!like_webgpu || !is_inexact(signature.operand)) return best;
    const Exact last = operands.at(op.arity - 1);
    const bool is_real_function = op.arity == 1 && is_floating(signature.operand);
    if (op.has_subnormal_steps && !is_real_function &&
        is_nearly_subnormal(last, signature.operand)) {
      return {best.truth, 0};
    }
    for (unsigned choice = 1; choice < 1U << op.arity && best.error > 0; ++choice) {
      Operands seen = operands;
      for (std::size_t k = 0; k < seen.size(); ++k) {
        if ((choice >> k & 1) != 0) seen[k] = flushed(seen[k], signature.operand);
      }
      if (seen != operands) best.error = std::min(best.error, compare(actual, seen).error);
    }
    return best;
  }

  std::string describe(const Operands& operands, Exact actual, const Comparison& comparison) const {
    std::ostringstream text;
    text << "  " << op.name << "(";
    for (int k = 0; k < op.arity; ++k) text << (k > 0 ? ", " : "") << show(operands.at(k));
    text << ") is " << show(actual) << ", not " << show(comparison.truth) << ": "
         << comparison.error << " ulp\n";
    return text.str();
  }
};

}  // namespace

std::optional<Signature> signature_of(const OpCase& op, DType input, bool has_float64) {
  DType operand = operand_dtype(op.takes, input);
  if (input == bool_) operand = op.bool_becomes.value_or(operand);
  if (operand == float64 && !has_float64) operand = float32;
  const bool defined = is_complex(operand)    ? op.complex != nullptr
                       : is_floating(operand) ? op.real != nullptr
                                              : op.integer != nullptr;
  if (!defined || (op.takes == Takes::no_bool && input == bool_)) return std::nullopt;
  switch (op.gives) {
    case Gives::boolean: return Signature{input, operand, bool_};
    case Gives::real: return Signature{input, operand, part_dtype(operand)};
    case Gives::complex:
      return Signature{input, operand, operand == float32 ? complex64 : complex128};
    default: return Signature{input, operand, operand};
  }
}

bool needs_natural_exponents(const OpCase& op, DType input) {
  return op.name == "pow" && is_signed_integer(input);
}

OperandLists operands_for(const OpCase& op, DType input, OperandLists lists) {
  for (Exact& y : lists[1]) {
    if (op.parameter) y = *op.parameter;
    if (needs_natural_exponents(op, input) && y.real() < 0) y = -y.real() - 1;
  }
  return lists;
}

Verdict judge(const OpCase& op, const Signature& signature, const OperandLists& operands,
              const Exacts& results, bool like_webgpu) {
  constexpr int most_examples = 4;
  const Judge rules{op, signature, like_webgpu};
  Verdict verdict;
  int failures = 0;
  for (std::size_t i = 0; i < results.size(); ++i) {
    Operands converted;
    for (std::size_t k = 0; k < static_cast<std::size_t>(op.arity); ++k) {
      converted[k] = operands[k][i % operands[k].size()];
      if (signature.input != signature.operand) {
        converted[k] = convert(converted[k], signature.input, signature.operand);
      }
    }
    if (op.parameter) converted[1] = *op.parameter;
    const Comparison comparison = rules.compare_with_flushing(results[i], converted);
    verdict.worst_ulps = std::max(verdict.worst_ulps, comparison.error);
    if (comparison.error > rules.allowed && ++failures <= most_examples) {
      verdict.failure += rules.describe(converted, results[i], comparison);
    }
  }
  if (failures > 0) {
    verdict.failure = std::string(name(signature.input)) + ": " + std::to_string(failures) +
                      " wrong, among them\n" + verdict.failure;
  }
  return verdict;
}

}  // namespace trine::test
