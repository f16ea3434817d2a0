// Element types, their promotion rules and their C++ counterparts.
#pragma once

#include <array>
#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <string_view>
#include <type_traits>

#include "trine/export.hpp"

namespace trine {

/// float8_e4m3 is the variant with no infinities (largest value 448; overflow gives NaN).
enum class DType : std::uint8_t {
  bool_,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float8_e4m3,
  float8_e5m2,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
};
using enum DType;

/// All 17, in the order of the enumerators.
inline constexpr std::array all_dtypes{
    bool_,       int8,        int16,   int32,    int64,   uint8,   uint16,    uint32,    uint64,
    float8_e4m3, float8_e5m2, float16, bfloat16, float32, float64, complex64, complex128};

// The kinds of dtype. A bool is of none of them.
constexpr bool is_signed_integer(DType dtype) { return dtype >= int8 && dtype <= int64; }
constexpr bool is_unsigned_integer(DType dtype) { return dtype >= uint8 && dtype <= uint64; }
constexpr bool is_integer(DType dtype) { return dtype >= int8 && dtype <= uint64; }
/// True for the real floating-point dtypes.
constexpr bool is_floating(DType dtype) { return dtype >= float8_e4m3 && dtype <= float64; }
constexpr bool is_complex(DType dtype) { return dtype == complex64 || dtype == complex128; }

/// Whether the dtype is of one of the Array API's kinds: "bool", "signed integer", "unsigned
/// integer", "integral", "real floating", "complex floating" or "numeric". Throws ValueError for
/// any other word.
TRINE_API bool isdtype(DType dtype, std::string_view kind);

/// The bytes in one element.
constexpr std::size_t itemsize(DType dtype) {
  constexpr std::array<std::uint8_t, 17> sizes{1, 1, 2, 4, 8, 1, 2, 4, 8, 1, 1, 2, 2, 4, 8, 8, 16};
  return sizes[static_cast<std::size_t>(dtype)];
}

/// NumPy's name, such as "float32" or "bool".
TRINE_API std::string_view name(DType dtype);
/// The dtype of that name. Throws TypeError if there is none.
TRINE_API DType parse_dtype(std::string_view name);
/// Writes the name.
TRINE_API std::ostream& operator<<(std::ostream& stream, DType dtype);

/// The smallest dtype that both convert to safely, by NumPy 2's rules.
TRINE_API DType promote_types(DType a, DType b);

/// NumPy's casting rules, from the strictest to the loosest.
enum class Casting : std::uint8_t { no, safe, same_kind, unsafe };
/// Whether the rule lets one dtype convert to the other.
TRINE_API bool can_cast(DType from, DType to, Casting casting = Casting::safe);

/// What finfo gives. `eps` is the step above 1, and `min` is -max.
struct FloatInfo {
  int bits;
  int mantissa_bits;  ///< Stored fraction bits, without the leading one.
  double eps;
  double max;
  double min;
  double smallest_normal;
  double smallest_subnormal;
  DType dtype;  ///< The real dtype described.
};
/// The limits of a floating dtype, or of a complex one's parts. Throws TypeError for others.
TRINE_API FloatInfo finfo(DType dtype);

/// What iinfo gives.
struct IntegerInfo {
  int bits;
  std::int64_t min;
  std::uint64_t max;
  DType dtype;
};
/// The limits of an integer dtype. Throws TypeError for others.
TRINE_API IntegerInfo iinfo(DType dtype);

namespace detail {
TRINE_API std::uint16_t encode_narrow_float(DType dtype, double value);
TRINE_API float decode_narrow_float(DType dtype, std::uint16_t bits);
}  // namespace detail

/// An 8- or 16-bit float in host memory. It rounds to nearest even, and computes as a float.
template <DType Type, class Bits>
struct NarrowFloat {
  static constexpr DType dtype = Type;
  Bits bits = 0;

  NarrowFloat() = default;
  /// Rounds the value.
  explicit NarrowFloat(double value)
      : bits(static_cast<Bits>(detail::encode_narrow_float(Type, value))) {}
  /// The exact value.
  operator float() const { return detail::decode_narrow_float(Type, bits); }
};
// The C++ types of the narrow floats.
using Float8E4M3 = NarrowFloat<float8_e4m3, std::uint8_t>;
using Float8E5M2 = NarrowFloat<float8_e5m2, std::uint8_t>;
using Float16 = NarrowFloat<float16, std::uint16_t>;
using BFloat16 = NarrowFloat<bfloat16, std::uint16_t>;

namespace detail {
template <class T, class... Options>
concept OneOf = (std::same_as<std::remove_cv_t<T>, Options> || ...);

/// An integer type other than bool.
template <class T>
concept Integer = std::integral<T> && !OneOf<T, bool> && sizeof(T) <= 8;
}  // namespace detail

/// A C++ type that has the memory layout of one of the dtypes.
template <class T>
concept ElementType =
    detail::Integer<T> || detail::OneOf<T, bool, Float8E4M3, Float8E5M2, Float16, BFloat16, float,
                                        double, std::complex<float>, std::complex<double>>;

/// The dtype whose elements are T.
template <ElementType T>
inline constexpr DType dtype_of = [] {
  if constexpr (detail::OneOf<T, bool>) {
    return bool_;
  } else if constexpr (std::integral<T>) {
    constexpr std::size_t width = sizeof(T) == 8 ? 3 : sizeof(T) / 2;
    return std::is_signed_v<T> ? std::array{int8, int16, int32, int64}[width]
                               : std::array{uint8, uint16, uint32, uint64}[width];
  } else if constexpr (std::floating_point<T>) {
    return sizeof(T) == 4 ? float32 : float64;
  } else if constexpr (sizeof(T) <= 2) {
    return T::dtype;
  } else {
    return sizeof(T) == 8 ? complex64 : complex128;
  }
}();

}  // namespace trine
