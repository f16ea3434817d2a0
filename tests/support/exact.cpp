#include "support/exact.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cfloat>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <limits>

#include "trine/creation.hpp"

namespace trine::test {

namespace {

constexpr Real infinity = std::numeric_limits<Real>::infinity();
constexpr Real not_a_number = std::numeric_limits<Real>::quiet_NaN();

int width_of(DType dtype) { return 8 * static_cast<int>(itemsize(dtype)); }

Real round_part(Real value, DType dtype) {
  if (dtype == float64) return static_cast<double>(value);
  if (dtype == float32) return static_cast<float>(value);
  const Format& format = format_of(dtype);
  const Real unit = ulp_at(value, dtype);
  const Real rounded = std::nearbyint(value / unit) * unit;
  if (!(std::abs(rounded) > format.largest)) return rounded;
  return std::copysign(format.has_infinity ? infinity : not_a_number, value);
}

Exact truncate(Real value, DType dtype) {
  const bool is_signed = is_signed_integer(dtype) || itemsize(dtype) < 4;
  const Real limit = std::ldexp(1.0L, std::max(width_of(dtype), 32) - (is_signed ? 1 : 0));
  const Real bounded = std::isnan(value) ? 0 : std::clamp(value, is_signed ? -limit : 0, limit - 1);
  return wrap_to(static_cast<WideInteger>(bounded), dtype);
}

// The codes of a narrow float count its magnitudes upwards, a binade at a time.
std::uint64_t encode_narrow(Real value, DType dtype) {
  const Format& format = format_of(dtype);
  const std::uint64_t sign = std::uint64_t{1} << (width_of(dtype) - 1);
  if (std::isnan(value)) return (std::signbit(value) ? sign : 0) | (sign - 1);
  const Real size = std::min(std::abs(value), format.largest);
  const Real unit = ulp_at(size, dtype);
  const auto binade = static_cast<std::uint64_t>(std::ilogb(unit / ulp_at(0, dtype)));
  const std::uint64_t code =
      (binade << (format.digits - 1)) + static_cast<std::uint64_t>(size / unit);
  return (std::signbit(value) ? sign : 0) | (std::isinf(value) ? code + 1 : code);
}

Real decode_narrow(std::uint64_t bits, DType dtype) {
  const Format& format = format_of(dtype);
  const std::uint64_t sign = std::uint64_t{1} << (width_of(dtype) - 1);
  const std::uint64_t code = bits & (sign - 1);
  const std::uint64_t binade = std::max<std::uint64_t>(code >> (format.digits - 1), 1) - 1;
  const auto units = static_cast<Real>(code - (binade << (format.digits - 1)));
  Real size = std::ldexp(units * ulp_at(0, dtype), static_cast<int>(binade));
  if (size > format.largest) {
    size = format.has_infinity && code == encode_narrow(infinity, dtype) ? infinity : not_a_number;
  }
  return bits == code ? size : -size;
}

std::uint64_t encode_part(Real value, DType dtype) {
  if (dtype == float64) return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  if (dtype == float32) return std::bit_cast<std::uint32_t>(static_cast<float>(value));
  if (is_floating(dtype)) return encode_narrow(value, dtype);
  return static_cast<std::uint64_t>(static_cast<WideInteger>(value));
}

Real decode_part(const std::byte* bytes, DType dtype) {
  std::uint64_t bits = 0;
  std::memcpy(&bits, bytes, itemsize(dtype));
  if (dtype == float64) return std::bit_cast<double>(bits);
  if (dtype == float32) return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
  if (is_floating(dtype)) return decode_narrow(bits, dtype);
  // A bool whose byte is not 0 or 1 must not pass for true.
  return dtype == bool_ ? static_cast<Real>(bits) : wrap_to(bits, dtype).real();
}

}  // namespace

bool is_finite(Exact x) { return std::isfinite(x.real()) && std::isfinite(x.imag()); }

DType part_dtype(DType dtype) {
  if (dtype == complex64) return float32;
  return dtype == complex128 ? float64 : dtype;
}

const Format& format_of(DType dtype) {
  static constexpr std::array<Format, 6> formats{{{4, 0x1p-6, 448, false},
                                                  {3, 0x1p-14, 57344},
                                                  {11, 0x1p-14, 65504},
                                                  {8, FLT_MIN, 0x1.FEp127},
                                                  {24, FLT_MIN, FLT_MAX},
                                                  {53, DBL_MIN, DBL_MAX}}};
  return formats.at(static_cast<std::size_t>(part_dtype(dtype)) -
                    static_cast<std::size_t>(float8_e4m3));
}

Real ulp_at(Real magnitude, DType dtype) {
  const Format& format = format_of(dtype);
  const Real size = std::isfinite(magnitude) ? std::abs(magnitude) : format.largest;
  return std::ldexp(1.0L, std::ilogb(std::max(size, format.smallest_normal)) + 1 - format.digits);
}

Exact round_to(Exact value, DType dtype) {
  const DType part = part_dtype(dtype);
  return {round_part(value.real(), part), is_complex(dtype) ? round_part(value.imag(), part) : 0};
}

Exact wrap_to(WideInteger value, DType dtype) {
  if (dtype == bool_) return value != 0 ? 1 : 0;
  const WideInteger count = WideInteger{1} << width_of(dtype);
  const WideInteger rest = value & (count - 1);
  return static_cast<Real>(is_signed_integer(dtype) && rest >= count / 2 ? rest - count : rest);
}

Exact convert(Exact value, DType from, DType to) {
  if (to == bool_) return value != Exact(0) ? 1 : 0;
  if (!is_integer(to)) return round_to(value, to);
  if (from == bool_ || is_integer(from)) return wrap_to(static_cast<WideInteger>(value.real()), to);
  return truncate(value.real(), to);
}

std::vector<std::byte> encode_values(const Exacts& values, DType dtype) {
  const DType part = part_dtype(dtype);
  std::vector<std::byte> bytes(values.size() * itemsize(dtype));
  std::byte* next = bytes.data();
  const auto put = [&](Real value) {
    const std::uint64_t bits = encode_part(value, part);
    std::memcpy(next, &bits, itemsize(part));
    next += itemsize(part);
  };
  for (const Exact& value : values) {
    put(value.real());
    if (is_complex(dtype)) put(value.imag());
  }
  return bytes;
}

Exacts decode_values(std::span<const std::byte> bytes, DType dtype) {
  const DType part = part_dtype(dtype);
  Exacts values(bytes.size() / itemsize(dtype));
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::byte* element = &bytes[i * itemsize(dtype)];
    values[i] = {decode_part(element, part),
                 is_complex(dtype) ? decode_part(element + itemsize(part), part) : 0};
  }
  return values;
}

Tensor make_tensor(const Exacts& values, DType dtype, Device device, const Shape& shape) {
  return from_bytes(encode_values(values, dtype), dtype, shape, {.device = device});
}

Exacts values_of(const Tensor& x) { return decode_values(x.bytes(), x.dtype()); }

std::string show(Exact value) {
  std::array<char, 80> text{};
  if (value.imag() == 0 && !std::signbit(value.imag())) {
    std::snprintf(text.data(), text.size(), "%.20Lg", value.real());
  } else {
    std::snprintf(text.data(), text.size(), "%.17Lg%+.17Lgi", value.real(), value.imag());
  }
  return text.data();
}

}  // namespace trine::test
