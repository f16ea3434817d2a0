// The elementwise functions. CPython calls them directly, with no layer of Python in between.
#include "trine/elementwise.hpp"

#include <array>
#include <string>
#include <utility>

#include "bind.hpp"
#include "results.hpp"
#include "symbols.hpp"
#include "trine/error.hpp"
#include "trine/selection.hpp"

namespace trine::python {

namespace {

struct Row {
  const char* name;
  const char* doc;
  std::size_t arity;
  Unary unary = nullptr;
  Binary binary = nullptr;
  Ternary ternary = nullptr;

  constexpr Row(const char* label, Unary function, const char* text)
      : name(label), doc(text), arity(1), unary(function) {}
  constexpr Row(const char* label, Binary function, const char* text)
      : name(label), doc(text), arity(2), binary(function) {}
  constexpr Row(const char* label, Ternary function, const char* text)
      : name(label), doc(text), arity(3), ternary(function) {}
};

// copysign gives integers the dtype that NumPy's rint does.
Tensor round_to_float(Tensor x) {
  return is_integer(x.dtype()) ? copysign(x, x) : round(std::move(x));
}

constexpr std::array table{
    Row{"positive", positive, "x itself, as a new array."},
    Row{"negative", negative, "-x."},
    Row{"abs", abs, "The magnitude."},
    Row{"sign", sign, "-1, 0, 1 or NaN; x / abs(x) for complex x."},
    Row{"square", square, "x * x."},
    Row{"reciprocal", reciprocal, "1 / x."},
    Row{"sqrt", sqrt, "The square root."},
    Row{"rsqrt", rsqrt, "1 / sqrt(x)."},
    Row{"cbrt", cbrt, "The cube root."},
    Row{"exp", exp, "e ** x."},
    Row{"exp2", exp2, "2 ** x."},
    Row{"expm1", expm1, "exp(x) - 1, accurate near 0."},
    Row{"log", log, "The natural logarithm."},
    Row{"log2", log2, "The logarithm to base 2."},
    Row{"log10", log10, "The logarithm to base 10."},
    Row{"log1p", log1p, "log(1 + x), accurate near 0."},
    Row{"sin", sin, "The sine."},
    Row{"cos", cos, "The cosine."},
    Row{"tan", tan, "The tangent."},
    Row{"asin", asin, "The inverse sine."},
    Row{"acos", acos, "The inverse cosine."},
    Row{"atan", atan, "The inverse tangent."},
    Row{"sinh", sinh, "The hyperbolic sine."},
    Row{"cosh", cosh, "The hyperbolic cosine."},
    Row{"tanh", tanh, "The hyperbolic tangent."},
    Row{"asinh", asinh, "The inverse hyperbolic sine."},
    Row{"acosh", acosh, "The inverse hyperbolic cosine."},
    Row{"atanh", atanh, "The inverse hyperbolic tangent."},
    Row{"floor", floor, "The largest whole number that is at most x."},
    Row{"ceil", ceil, "The smallest whole number that is at least x."},
    Row{"rint", round_to_float, "The nearest whole number, as a float; halves go to the even one."},
    Row{"trunc", trunc, "x without its fraction."},
    Row{"isnan", isnan, "Whether x is NaN."},
    Row{"isinf", isinf, "Whether x is infinite."},
    Row{"isfinite", isfinite, "Whether x is neither infinite nor NaN."},
    Row{"signbit", signbit, "Whether the sign bit is set."},
    Row{"conj", conj, "The complex conjugate."},
    Row{"real", real, "The real part."},
    Row{"imag", imag, "The imaginary part."},
    Row{"angle", angle, "The argument in radians, from -pi to pi."},
    Row{"logical_not", logical_not, "Whether x is zero."},
    Row{"bitwise_invert", bitwise_invert, "~x."},
    Row{"relu", relu, "maximum(x, 0)."},
    Row{"sigmoid", sigmoid, "1 / (1 + exp(-x))."},
    Row{"silu", silu, "x * sigmoid(x)."},
    Row{"add", add, "x1 + x2."},
    Row{"subtract", subtract, "x1 - x2."},
    Row{"multiply", multiply, "x1 * x2."},
    Row{"divide", divide, "x1 / x2. Integers give floats."},
    Row{"floor_divide", floor_divide, "x1 // x2. An integer divided by 0 gives 0."},
    Row{"remainder", remainder, "x1 % x2, which has the sign of x2."},
    Row{"pow", pow, "x1 ** x2. An integer to a negative integer power raises ValueError."},
    Row{"maximum", maximum, "The larger one, or NaN if either is."},
    Row{"minimum", minimum, "The smaller one, or NaN if either is."},
    Row{"atan2", atan2, "The angle of the point (x2, x1), from -pi to pi."},
    Row{"hypot", hypot, "sqrt(x1 ** 2 + x2 ** 2) without overflow."},
    Row{"logaddexp", logaddexp, "log(exp(x1) + exp(x2)) without overflow."},
    Row{"copysign", copysign, "The magnitude of x1 with the sign of x2."},
    Row{"nextafter", nextafter, "The next float after x1 towards x2."},
    Row{"make_complex", make_complex,
        "x1 + x2 * 1j, with infinities and NaN kept in their own part."},
    Row{"equal", equal, "x1 == x2."},
    Row{"not_equal", not_equal, "x1 != x2."},
    Row{"less", less, "x1 < x2."},
    Row{"less_equal", less_equal, "x1 <= x2."},
    Row{"greater", greater, "x1 > x2."},
    Row{"greater_equal", greater_equal, "x1 >= x2."},
    Row{"logical_and", logical_and, "Whether both are nonzero."},
    Row{"logical_or", logical_or, "Whether either is nonzero."},
    Row{"logical_xor", logical_xor, "Whether exactly one is nonzero."},
    Row{"bitwise_and", bitwise_and, "x1 & x2."},
    Row{"bitwise_or", bitwise_or, "x1 | x2."},
    Row{"bitwise_xor", bitwise_xor, "x1 ^ x2."},
    Row{"bitwise_left_shift", bitwise_left_shift, "x1 << x2."},
    Row{"bitwise_right_shift", bitwise_right_shift, "x1 >> x2."},
    Row{"fma", fma, "x1 * x2 + x3, for real floats with one rounding."},
    Row{"where", where, "x2 where x1 is nonzero, and x3 elsewhere. where(x1) is nonzero(x1)."},
};

// Leaves `out`, `where`, `dtype` and a wrong number of arguments to Python.
nb::object call_with_options(const Row& row, Arguments given, PyObject* keywords) {
  if (has_symbol(given)) {
    throw TypeError(std::string(row.name) + ": for symbols it takes " + std::to_string(row.arity) +
                    " operands and no keywords");
  }
  nb::list arguments;
  for (PyObject* argument : given) arguments.append(nb::handle(argument));
  nb::dict options;
  for (std::size_t k = 0; keywords != nullptr && k < nb::len(keywords); ++k) {
    // The keywords' values follow the positional arguments.
    options[nb::handle(PyTuple_GET_ITEM(keywords, k))] =
        nb::handle(*(given.data() + given.size() + k));
  }
  return from_package("_elementwise", "call_with_options")(row.name, row.arity, arguments, options);
}

[[gnu::noinline]] PyObject* call_row(const Row& row, Arguments given, PyObject* keywords) {
  return guarded([&] {
    if (keywords != nullptr || given.size() != row.arity) {
      return call_with_options(row, given, keywords);
    }
    if (has_symbol(given)) return call_on_symbols(row.name, given);
    if (row.arity == 1) return compute(row.unary, given);
    return row.arity == 2 ? compute(row.binary, given) : compute(row.ternary, given);
  });
}

template <std::size_t Position>
PyObject* entry(PyObject* /*module*/, PyObject* const* given, Py_ssize_t count,
                PyObject* keywords) {
  return call_row(table[Position], {given, static_cast<std::size_t>(count)}, keywords);
}

// It starts with the signature, in the form that `inspect` reads.
std::string docstring(const Row& row) {
  constexpr std::array operands{"x", "x1, x2", "x1, x2, x3"};
  return std::string(row.name) + "($module, " + operands.at(row.arity - 1) +
         ", /, out=None, *, where=True, dtype=None)\n--\n\n" + row.doc;
}

}  // namespace

void add_elementwise(nb::module_& module) {
  const auto entries = []<std::size_t... Position>(std::index_sequence<Position...>) {
    return std::array{entry<Position>...};
  }(std::make_index_sequence<table.size()>{});

  // CPython keeps pointers to these.
  static auto* const docs = new std::array<std::string, table.size()>;
  static std::array<PyMethodDef, table.size() + 1> methods{};
  for (std::size_t k = 0; k < table.size(); ++k) {
    (*docs)[k] = docstring(table[k]);
    methods[k] = {table[k].name, as_method(entries[k]), METH_FASTCALL | METH_KEYWORDS,
                  (*docs)[k].c_str()};
  }
  if (PyModule_AddFunctions(module.ptr(), methods.data()) != 0) nb::raise_python_error();

  define(module, "store", 3, [](Arguments call) {
    store(convert<std::string>(call[0]), call[1], convert<Tensor>(call[2]));
    return nb::borrow(call[1]);
  });
}

}  // namespace trine::python
