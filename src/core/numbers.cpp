// Converting single numbers on the host.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail {

namespace {

template <class T>
void put(void* destination, T value) {
  std::memcpy(destination, &value, sizeof(T));
}

template <class T>
T get(const void* source) {
  T value{};
  std::memcpy(&value, source, sizeof(T));
  return value;
}

// The two's complement bits of the value, truncated towards zero.
std::uint64_t integer_bits(std::string_view function, const Scalar& value, DType dtype) {
  Scalar whole = value;
  if (is_floating(value.dtype())) {
    const double real = value.real();
    if (real >= 0 && real < 0x1p64) whole = static_cast<std::uint64_t>(real);
    if (real < 0 && real >= -0x1p63) whole = static_cast<std::int64_t>(real);
  }
  if (is_floating(whole.dtype()) || !fits(whole, dtype)) {
    fail<ValueError>(function, value, " is outside the range of ", dtype);
  }
  return static_cast<std::uint64_t>(whole.integer());
}

// A 64-bit integer rounds once this way; through a double it could round twice.
float to_float(const Scalar& value) {
  if (value.dtype() == int64) return static_cast<float>(value.integer());
  if (value.dtype() == uint64)
    return static_cast<float>(static_cast<std::uint64_t>(value.integer()));
  return static_cast<float>(value.real());
}

}  // namespace

std::uint16_t encode_narrow_float(DType dtype, double value) {
  const FloatFormat format = float_format(dtype);
  const int fraction_bits = format.mantissa_bits;
  const int sign_bit = 1 << (format.exponent_bits + fraction_bits);
  const int sign = std::signbit(value) ? sign_bit : 0;
  const int infinity = sign_bit - (1 << fraction_bits);
  const int nan = format.has_infinity ? infinity | (1 << (fraction_bits - 1)) : sign_bit - 1;
  const int overflow = format.has_infinity ? infinity : nan;
  int magnitude = std::isnan(value) ? nan : overflow;
  if (std::isfinite(value)) {
    const int exponent = std::max(std::ilogb(value), 1 - format.bias());
    // The significand's leading one adds 1 to the exponent field, and so does a rounding carry.
    const double significand =
        std::nearbyint(std::ldexp(std::abs(value), fraction_bits - exponent));
    const int field = exponent + format.bias() - 1;
    magnitude = std::min((field << fraction_bits) + static_cast<int>(significand), overflow);
  }
  return static_cast<std::uint16_t>(sign | magnitude);
}

float decode_narrow_float(DType dtype, std::uint16_t bits) {
  const FloatFormat format = float_format(dtype);
  const int one = 1 << format.mantissa_bits;
  const int top_field = (1 << format.exponent_bits) - 1;
  const int fraction = bits & (one - 1);
  const int field = (bits >> format.mantissa_bits) & top_field;
  float magnitude = std::numeric_limits<float>::quiet_NaN();
  if (field != top_field || (!format.has_infinity && fraction != one - 1)) {
    magnitude = std::ldexp(static_cast<float>(field == 0 ? fraction : fraction + one),
                           std::max(field, 1) - format.bias() - format.mantissa_bits);
  } else if (fraction == 0) {
    magnitude = std::numeric_limits<float>::infinity();
  }
  return (bits >> (format.exponent_bits + format.mantissa_bits)) != 0 ? -magnitude : magnitude;
}

bool fits(const Scalar& value, DType dtype) {
  const IntegerInfo range = iinfo(dtype);
  if (value.dtype() != uint64 && value.integer() < 0) return value.integer() >= range.min;
  return static_cast<std::uint64_t>(value.integer()) <= range.max;
}

void write_element(std::string_view function, const Scalar& value, DType dtype, void* element) {
  if (dtype == bool_) {
    put(element, value.real() != 0 || value.imag() != 0);
    return;
  }
  if (is_complex(value.dtype()) && !is_complex(dtype)) {
    fail<TypeError>(function, "the complex number ", value, " does not convert to ", dtype);
  }
  switch (dtype) {
    case float32: put(element, to_float(value)); return;
    case float64: put(element, value.real()); return;
    case complex64:
      put(element, std::array{to_float(value), static_cast<float>(value.imag())});
      return;
    case complex128: put(element, std::array{value.real(), value.imag()}); return;
    default: break;
  }
  const std::uint64_t bits = is_integer(dtype) ? integer_bits(function, value, dtype)
                                               : encode_narrow_float(dtype, value.real());
  static_assert(std::endian::native == std::endian::little);
  std::memcpy(element, &bits, itemsize(dtype));
}

Scalar read_element(DType dtype, const void* element) {
  switch (dtype) {
    case bool_: return get<std::uint8_t>(element) != 0;
    case int8: return get<std::int8_t>(element);
    case int16: return get<std::int16_t>(element);
    case int32: return get<std::int32_t>(element);
    case float32: return get<float>(element);
    case float64: return get<double>(element);
    case complex64: return get<std::complex<float>>(element);
    case complex128: return get<std::complex<double>>(element);
    default: break;
  }
  std::uint64_t bits = 0;
  std::memcpy(&bits, element, itemsize(dtype));
  if (is_floating(dtype)) return decode_narrow_float(dtype, static_cast<std::uint16_t>(bits));
  return dtype == int64 ? Scalar(static_cast<std::int64_t>(bits)) : Scalar(bits);
}

Constant make_constant(std::string_view function, const Scalar& value, DType dtype) {
  Constant constant;
  void* bytes = constant.bytes.data();
  write_element(function, value, dtype, bytes);
  if (is_narrow_float(dtype)) {
    put(bytes, decode_narrow_float(dtype, encode_narrow_float(dtype, value.real())));
  } else if (dtype == int8 || dtype == int16) {
    write_element(function, value, int32, bytes);
  }
  return constant;
}

}  // namespace trine::detail
