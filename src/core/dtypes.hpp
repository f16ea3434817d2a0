// What the library needs to know about dtypes beyond the public header.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "trine/dtype.hpp"
#include "trine/scalar.hpp"

namespace trine::detail {

/// Ordered so that a weak scalar raises a tensor's dtype only if its kind is greater.
enum class Kind : std::uint8_t { boolean, integer, floating, complex };

constexpr Kind kind_of(DType dtype) {
  if (dtype == bool_) return Kind::boolean;
  if (is_integer(dtype)) return Kind::integer;
  return is_floating(dtype) ? Kind::floating : Kind::complex;
}

constexpr bool is_narrow_float(DType dtype) { return is_floating(dtype) && itemsize(dtype) < 4; }

/// The dtype of a complex number's parts; any other dtype is returned as it is.
constexpr DType real_dtype(DType dtype) {
  if (dtype == complex64) return float32;
  return dtype == complex128 ? float64 : dtype;
}

/// The dtype of at least 32 bits that holds every value of `dtype`, and that arithmetic runs in.
constexpr DType wide_dtype(DType dtype) {
  if (itemsize(dtype) >= 4) return dtype;
  if (is_floating(dtype)) return float32;
  return is_signed_integer(dtype) ? int32 : uint32;
}

/// The bit fields of a real floating dtype.
struct FloatFormat {
  int exponent_bits;
  int mantissa_bits;
  bool has_infinity;  ///< If not, only the all-ones pattern is NaN.

  constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
};

constexpr FloatFormat float_format(DType dtype) {
  switch (dtype) {
    case float8_e4m3: return {4, 3, false};
    case float8_e5m2: return {5, 2, true};
    case float16: return {5, 10, true};
    case bfloat16: return {8, 7, true};
    case float32: return {8, 23, true};
    default: return {11, 52, true};
  }
}

/// One value laid out as an element of its wide_dtype, from the first byte, the rest being zero.
struct Constant {
  alignas(8) std::array<std::byte, 16> bytes{};
};

/// Whether an integer or bool scalar lies in the range of an integer dtype.
bool fits(const Scalar& value, DType dtype);

/// The scalar rounded to `dtype`. Throws ValueError if it is outside an integer dtype's range, and
/// TypeError if it is complex and the dtype is real.
Constant make_constant(std::string_view function, const Scalar& value, DType dtype);

/// Writes the scalar as one element of `dtype`. Throws as make_constant does.
void write_element(std::string_view function, const Scalar& value, DType dtype, void* element);

/// The exact value of one element of `dtype`.
Scalar read_element(DType dtype, const void* element);

}  // namespace trine::detail
