// One row for each elementwise op. The references are <cmath> and <complex> in long double, and the
// rules for dtypes are NumPy's, restated here so that trine's own table is not its own judge.
#include <cmath>
#include <functional>
#include <numbers>
#include <vector>

#include "support/op_case.hpp"
#include "support/references.hpp"
#include "trine/elementwise.hpp"
#include "trine/selection.hpp"

// A row's expressions see the tensors as a, b and c, and one element of each as x, y and z.
#define CALL(...)                                                        \
  []([[maybe_unused]] const Tensor& a, [[maybe_unused]] const Tensor& b, \
     [[maybe_unused]] const Tensor& c, [[maybe_unused]] double parameter) { return __VA_ARGS__; }
#define FUNCTION(Number, Result, ...)                                                 \
  []([[maybe_unused]] Number x, [[maybe_unused]] Number y, [[maybe_unused]] Number z, \
     [[maybe_unused]] DType dtype) { return static_cast<Result>(__VA_ARGS__); }

#define UNARY(function) .name = #function, .arity = 1, .call = CALL(trine::function(a))
#define BINARY(function) \
  .name = #function, .arity = 2, .call = CALL(trine::function(a, b)), .binary = trine::function
#define ACTIVATION(function)                                                  \
  .name = #function, .arity = 1, .call = CALL(trine::function(a, parameter)), \
  .takes = Takes::smallest_float

#define INTEGER(...) .integer = FUNCTION(WideInteger, WideInteger, __VA_ARGS__)
#define REAL(...) .real = FUNCTION(Real, Exact, __VA_ARGS__)
#define NATIVE(function) \
  REAL(reference::natively([](auto u, auto v) { return function(u, v); }, x, y, dtype))
#define COMPLEX(...) .complex = FUNCTION(Exact, Exact, __VA_ARGS__)
#define INEXACT(...) REAL(__VA_ARGS__), COMPLEX(__VA_ARGS__)
#define SCALE(...) .scale = FUNCTION(Exact, Real, __VA_ARGS__)

#define TO_FLOAT .takes = Takes::smallest_float
#define ELEMENTARY(function, ...)                                                     \
  UNARY(function), TO_FLOAT, REAL(std::function(x)), COMPLEX(__VA_ARGS__), .ulps = 4, \
      .complex_ulps = 8
#define STANDARD(function) ELEMENTARY(function, std::function(x))
#define PREDICATE(...) .gives = Gives::boolean, INTEGER(__VA_ARGS__), REAL(__VA_ARGS__)
#define LOGICAL(...) PREDICATE(__VA_ARGS__), COMPLEX(__VA_ARGS__)

namespace trine::test {

namespace {

namespace ref = reference;

template <class Number>
bool is_true(Number x) {
  return x != Number(0);
}

// clang-format off
std::vector<OpCase> arithmetic_cases() {
  return {
    {UNARY(positive), .takes = Takes::no_bool, INTEGER(x), INEXACT(x)},
    {UNARY(negative), .takes = Takes::no_bool, INTEGER(-x), INEXACT(-x)},
    {UNARY(abs), .gives = Gives::real, INTEGER(x < 0 ? -x : x), INEXACT(std::abs(x)),
     .complex_ulps = 4},
    {UNARY(sign), .takes = Takes::no_bool, INTEGER((x > 0) - (x < 0)),
     REAL(std::isnan(x) ? x : (x > 0) - (x < 0)), COMPLEX(ref::sign(x)), .complex_ulps = 4},
    {UNARY(square), .takes = Takes::bool_as_int8, INTEGER(ref::multiply(x, x)),
     REAL(ref::natively(std::multiplies(), x, x, dtype)), COMPLEX(ref::multiply(x, x)),
     .complex_ulps = 2, SCALE(ref::product_scale(x, x, 0, dtype))},
    {UNARY(reciprocal), .takes = Takes::bool_as_int8, INTEGER(x == 0 ? 0 : 1 / x),
     REAL(ref::natively(std::divides(), 1, x, dtype)), COMPLEX(ref::reciprocal(x)),
     .complex_ulps = 8, .webgpu_ulps = 2.5},
    {UNARY(floor), INTEGER(x), REAL(std::floor(x))},
    {UNARY(ceil), INTEGER(x), REAL(std::ceil(x))},
    {UNARY(trunc), INTEGER(x), REAL(std::trunc(x))},
    {UNARY(round), INTEGER(x), REAL(std::nearbyint(x)),
     COMPLEX(Exact(std::nearbyint(x.real()), std::nearbyint(x.imag()))), .bool_becomes = float16},
    {UNARY(conj), .takes = Takes::bool_as_int8, INTEGER(x), REAL(x), COMPLEX(std::conj(x))},
    {UNARY(real), .gives = Gives::real, INTEGER(x), INEXACT(std::real(x))},
    {UNARY(imag), .gives = Gives::real, INTEGER(0), INEXACT(std::imag(x))},
    {UNARY(angle), TO_FLOAT, .gives = Gives::real, REAL(std::atan2(0.0L, x)), COMPLEX(std::arg(x)),
     .complex_ulps = 4, .bool_becomes = float64},
    {BINARY(make_complex), .takes = Takes::complex_part, .gives = Gives::complex, REAL(Exact(x, y))},
    {BINARY(add), INTEGER(x + y), NATIVE(std::plus()),
     COMPLEX(Exact(ref::natively(std::plus(), x.real(), y.real(), part_dtype(dtype)),
                   ref::natively(std::plus(), x.imag(), y.imag(), part_dtype(dtype))))},
    {BINARY(subtract), .takes = Takes::no_bool, INTEGER(x - y), NATIVE(std::minus()),
     COMPLEX(Exact(ref::natively(std::minus(), x.real(), y.real(), part_dtype(dtype)),
                   ref::natively(std::minus(), x.imag(), y.imag(), part_dtype(dtype))))},
    {BINARY(multiply), INTEGER(ref::multiply(x, y)), NATIVE(std::multiplies()),
     COMPLEX(ref::multiply(x, y)), .complex_ulps = 2, SCALE(ref::product_scale(x, y, 0, dtype))},
    {BINARY(divide), .takes = Takes::default_float, NATIVE(std::divides()),
     COMPLEX(ref::divide(x, y)), .complex_ulps = 8, .webgpu_ulps = 2.5,
     SCALE(ref::quotient_scale(x, y, dtype))},
    {BINARY(floor_divide), .takes = Takes::bool_as_int8, INTEGER(ref::floor_divide_integers(x, y)),
     NATIVE(ref::floor_divide), .webgpu_ulps = 2.5, .has_subnormal_steps = true},
    {BINARY(remainder), .takes = Takes::bool_as_int8,
     INTEGER(y == 0 ? 0 : x - y * ref::floor_divide_integers(x, y)), NATIVE(ref::remainder),
     .has_subnormal_steps = true},
    {BINARY(copysign), TO_FLOAT, REAL(std::copysign(x, y))},
    {BINARY(nextafter), TO_FLOAT, REAL(ref::nextafter(x, y, dtype))},
    {.name = "fma", .arity = 3, .call = CALL(trine::fma(a, b, c)), .takes = Takes::bool_as_int8,
     INTEGER(ref::multiply(x, y) + z), REAL(ref::fma(x, y, z, dtype)),
     COMPLEX(ref::multiply(x, y) + z), .complex_ulps = 3, SCALE(ref::product_scale(x, y, z, dtype))},
  };
}

std::vector<OpCase> elementary_cases() {
  return {
    {UNARY(sqrt), TO_FLOAT, REAL(ref::natively([](auto u, auto) { return std::sqrt(u); }, x, 0, dtype)),
     COMPLEX(std::sqrt(x)), .complex_ulps = 4, .webgpu_ulps = 2.5},
    {UNARY(rsqrt), TO_FLOAT, REAL(1 / std::sqrt(x)), COMPLEX(ref::divide(1, std::sqrt(x))),
     .ulps = 4, .complex_ulps = 8},
    {UNARY(cbrt), TO_FLOAT, REAL(std::cbrt(x)), .ulps = 4},
    {STANDARD(exp)},
    {ELEMENTARY(exp2, ref::exp2(x)), SCALE(ref::exp2_scale(x, dtype)), .has_subnormal_steps = true},
    {ELEMENTARY(expm1, ref::expm1(x))},
    {STANDARD(log)},
    {ELEMENTARY(log2, std::log(x) * std::numbers::log2e_v<Real>)},
    {ELEMENTARY(log10, std::log(x) * std::numbers::log10e_v<Real>)},
    {ELEMENTARY(log1p, ref::log1p(x))},
    {STANDARD(sin)},
    {STANDARD(cos)},
    {ELEMENTARY(tan, ref::tan(x))},
    {STANDARD(asin)},
    {STANDARD(acos)},
    {STANDARD(atan)},
    {STANDARD(sinh)},
    {STANDARD(cosh)},
    {ELEMENTARY(tanh, ref::tanh(x))},
    {STANDARD(asinh)},
    {STANDARD(acosh)},
    {STANDARD(atanh)},
    {BINARY(atan2), TO_FLOAT, REAL(std::atan2(x, y)), .ulps = 4},
    {BINARY(hypot), TO_FLOAT, REAL(std::hypot(x, y)), .ulps = 4},
    {BINARY(logaddexp), TO_FLOAT, REAL(ref::logaddexp(x, y)), .ulps = 4,
     SCALE(ref::logaddexp_scale(x.real(), y.real()))},
    {BINARY(pow), .takes = Takes::bool_as_int8, INTEGER(ref::pow(x, y)), REAL(std::pow(x, y)),
     COMPLEX(ref::pow(x, y)), .ulps = 4, .complex_ulps = 8, SCALE(ref::pow_scale(x, y, dtype))},
  };
}

std::vector<OpCase> activation_cases() {
  return {
    {UNARY(relu), INTEGER(x < 0 ? 0 : x), REAL(x < 0 ? 0 : x), .any_zero_sign = true},
    {ACTIVATION(leaky_relu), REAL(x > 0 ? x : x * y), .parameter = 0.125},
    {ACTIVATION(leaky_relu), REAL(x > 0 ? x : x * y), .parameter = 2.5},
    {ACTIVATION(elu), REAL(x > 0 ? x : y * std::expm1(x)), .ulps = 4, .parameter = 1.5},
    {UNARY(sigmoid), TO_FLOAT, REAL(ref::sigmoid(x)), .ulps = 4},
    {UNARY(silu), TO_FLOAT, REAL(ref::gated(x, ref::sigmoid(x))), .ulps = 8,
     SCALE(ref::gated_scale(x.real(), dtype))},
    {UNARY(gelu), TO_FLOAT, REAL(ref::gated(x, std::erfc(-x / std::numbers::sqrt2_v<Real>) / 2)),
     .ulps = 8, SCALE(ref::gated_scale(x.real(), dtype))},
    {.name = "gelu_tanh", .arity = 1, .call = CALL(gelu(a, GeluForm::tanh)), TO_FLOAT,
     REAL(ref::gated(x, ref::sigmoid(ref::gelu_argument(x)))), .ulps = 8,
     SCALE(ref::gelu_tanh_scale(x.real(), dtype))},
    {ACTIVATION(softplus), REAL(ref::logaddexp(x * y, 0) / y), .ulps = 4, .parameter = 1},
    {ACTIVATION(softplus), REAL(ref::logaddexp(x * y, 0) / y), .ulps = 4, .any_zero_sign = true,
     .parameter = -2},
  };
}

std::vector<OpCase> logic_cases() {
  return {
    {UNARY(isnan), .gives = Gives::boolean, INTEGER(false), INEXACT(ref::has_nan(x))},
    {UNARY(isinf), .gives = Gives::boolean, INTEGER(false),
     INEXACT(std::isinf(std::real(x)) || std::isinf(std::imag(x)))},
    {UNARY(isfinite), .gives = Gives::boolean, INTEGER(true), INEXACT(std::isfinite(std::abs(x)))},
    {UNARY(signbit), .gives = Gives::boolean, INTEGER(x < 0), REAL(std::signbit(x))},
    {BINARY(equal), LOGICAL(x == y)},
    {BINARY(not_equal), LOGICAL(x != y)},
    {BINARY(less), PREDICATE(x < y), COMPLEX(ref::less(x, y))},
    {BINARY(less_equal), PREDICATE(x <= y), COMPLEX(ref::less(x, y) || x == y)},
    {BINARY(greater), PREDICATE(x > y), COMPLEX(ref::less(y, x))},
    {BINARY(greater_equal), PREDICATE(x >= y), COMPLEX(ref::less(y, x) || x == y)},
    {BINARY(maximum), INTEGER(x < y ? y : x), INEXACT(ref::maximum(x, y)), .any_zero_sign = true},
    {BINARY(minimum), INTEGER(y < x ? y : x), INEXACT(ref::minimum(x, y)), .any_zero_sign = true},
    {.name = "where", .arity = 3, .call = CALL(where(a, b, c)), INTEGER(is_true(x) ? y : z),
     INEXACT(is_true(x) ? y : z)},
    {UNARY(logical_not), LOGICAL(!is_true(x))},
    {BINARY(logical_and), LOGICAL(is_true(x) && is_true(y))},
    {BINARY(logical_or), LOGICAL(is_true(x) || is_true(y))},
    {BINARY(logical_xor), LOGICAL(is_true(x) != is_true(y))},
    {UNARY(bitwise_invert), INTEGER(dtype == bool_ ? 1 - x : ~x)},
    {BINARY(bitwise_and), INTEGER(x & y)},
    {BINARY(bitwise_or), INTEGER(x | y)},
    {BINARY(bitwise_xor), INTEGER(x ^ y)},
    {BINARY(bitwise_left_shift), .takes = Takes::bool_as_int8, INTEGER(ref::shift(x, y, true))},
    {BINARY(bitwise_right_shift), .takes = Takes::bool_as_int8, INTEGER(ref::shift(x, y, false))},
  };
}
// clang-format on

}  // namespace

std::span<const OpCase> op_cases() {
  static const std::vector<OpCase> all = [] {
    std::vector<OpCase> rows;
    for (const auto group : {arithmetic_cases, elementary_cases, activation_cases, logic_cases}) {
      for (const OpCase& row : group()) rows.push_back(row);
    }
    return rows;
  }();
  return all;
}

}  // namespace trine::test
