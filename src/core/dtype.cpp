#include "trine/dtype.hpp"

#include <algorithm>
#include <cmath>
#include <ostream>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine {

using detail::fail;
using detail::Kind;
using detail::kind_of;

namespace {

DType larger(DType a, DType b) { return itemsize(a) >= itemsize(b) ? a : b; }

DType promote_integers(DType a, DType b) {
  if (is_signed_integer(a) == is_signed_integer(b)) return larger(a, b);
  const DType with_sign = is_signed_integer(a) ? a : b;
  switch (is_signed_integer(a) ? b : a) {
    case uint8: return larger(with_sign, int16);
    case uint16: return larger(with_sign, int32);
    case uint32: return int64;
    default: return float64;
  }
}

DType promote_floats(DType a, DType b) {
  if (a == b || itemsize(a) != itemsize(b)) return larger(a, b);
  return itemsize(a) == 1 ? float16 : float32;
}

DType promote_integer_and_float(DType integer, DType floating) {
  if (itemsize(integer) == 1) return larger(floating, float16);
  return larger(floating, itemsize(integer) == 2 ? float32 : float64);
}

// NumPy's order of kinds, in which unsigned integers come before signed ones.
int casting_rank(DType dtype) {
  return 2 * static_cast<int>(kind_of(dtype)) + (is_signed_integer(dtype) ? 1 : 0);
}

}  // namespace

std::string_view name(DType dtype) {
  static constexpr std::array<std::string_view, all_dtypes.size()> names{
      "bool",     "int8",    "int16",   "int32",       "int64",       "uint8",
      "uint16",   "uint32",  "uint64",  "float8_e4m3", "float8_e5m2", "float16",
      "bfloat16", "float32", "float64", "complex64",   "complex128"};
  return names[static_cast<std::size_t>(dtype)];
}

DType parse_dtype(std::string_view name) {
  for (const DType dtype : all_dtypes) {
    if (trine::name(dtype) == name) return dtype;
  }
  fail<TypeError>("parse_dtype", "there is no dtype '", name, "'; names look like float32");
}

std::ostream& operator<<(std::ostream& stream, DType dtype) { return stream << name(dtype); }

DType promote_types(DType a, DType b) {
  if (kind_of(a) > kind_of(b)) std::swap(a, b);
  if (a == b || a == bool_) return b;
  if (is_complex(b)) {
    const DType part = promote_types(detail::real_dtype(a), detail::real_dtype(b));
    return part == float32 ? complex64 : complex128;
  }
  if (is_integer(b)) return promote_integers(a, b);
  return is_integer(a) ? promote_integer_and_float(a, b) : promote_floats(a, b);
}

bool can_cast(DType from, DType to, Casting casting) {
  switch (casting) {
    case Casting::no: return from == to;
    case Casting::safe: return promote_types(from, to) == to;
    case Casting::same_kind: return casting_rank(from) <= casting_rank(to);
    default: return true;
  }
}

bool isdtype(DType dtype, std::string_view kind) {
  if (kind == "bool") return dtype == bool_;
  if (kind == "signed integer") return is_signed_integer(dtype);
  if (kind == "unsigned integer") return is_unsigned_integer(dtype);
  if (kind == "integral") return is_integer(dtype);
  if (kind == "real floating") return is_floating(dtype);
  if (kind == "complex floating") return is_complex(dtype);
  if (kind == "numeric") return dtype != bool_;
  fail<ValueError>("isdtype", "'", kind,
                   "' is none of 'bool', 'signed integer', 'unsigned integer', ",
                   "'integral', 'real floating', 'complex floating' and 'numeric'");
}

FloatInfo finfo(DType dtype) {
  if (kind_of(dtype) < Kind::floating) {
    fail<TypeError>("finfo", dtype, " is not a floating or complex dtype");
  }
  dtype = detail::real_dtype(dtype);
  const detail::FloatFormat format = detail::float_format(dtype);
  const double eps = std::ldexp(1.0, -format.mantissa_bits);
  const double smallest_normal = std::ldexp(1.0, 1 - format.bias());
  const double max = format.has_infinity ? std::ldexp(2 - eps, format.bias())
                                         : std::ldexp(2 - 2 * eps, format.bias() + 1);
  return {.bits = static_cast<int>(8 * itemsize(dtype)),
          .mantissa_bits = format.mantissa_bits,
          .eps = eps,
          .max = max,
          .min = -max,
          .smallest_normal = smallest_normal,
          .smallest_subnormal = smallest_normal * eps,
          .dtype = dtype};
}

IntegerInfo iinfo(DType dtype) {
  if (!is_integer(dtype)) fail<TypeError>("iinfo", dtype, " is not an integer dtype");
  const int bits = static_cast<int>(8 * itemsize(dtype));
  const bool has_sign = is_signed_integer(dtype);
  const std::uint64_t max = UINT64_MAX >> (64 - bits + (has_sign ? 1 : 0));
  return {.bits = bits,
          .min = has_sign ? -static_cast<std::int64_t>(max) - 1 : 0,
          .max = max,
          .dtype = dtype};
}

}  // namespace trine
