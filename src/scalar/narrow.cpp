#include "scalar/narrow.hpp"

#include <cmath>
#include <cstdint>

#include "scalar/floats.hpp"

namespace trine::detail::scalar {

namespace {

constexpr FloatFormat single = float_format(float32);
constexpr std::uint32_t single_sign = 0x80000000U;
constexpr std::uint32_t single_infinity = 0x7F800000U;

// How a narrow float's bits lie, and how they line up with a float32's.
struct NarrowFormat : FloatFormat {
  explicit NarrowFormat(DType dtype) : FloatFormat(float_format(dtype)) {}

  int sign_position() const { return exponent_bits + mantissa_bits; }
  int dropped_bits() const { return single.mantissa_bits - mantissa_bits; }
  std::uint32_t all_ones() const { return (1U << sign_position()) - 1; }
  std::uint32_t first_normal() const { return 1U << mantissa_bits; }
  std::uint32_t first_non_finite() const {
    return has_infinity ? all_ones() + 1 - first_normal() : all_ones();
  }
  std::uint32_t bias_change() const {
    return static_cast<std::uint32_t>(single.bias() - bias()) << single.mantissa_bits;
  }
  /// The float32 bits of a normal number's code.
  std::uint32_t widen(std::uint32_t code) const { return (code << dropped_bits()) + bias_change(); }
  double smallest_subnormal() const { return std::ldexp(1.0, 1 - bias() - mantissa_bits); }
};

bool has_half(Value value) {
  return value.builder().has(Opcode::decode_half, Type::f32) &&
         value.builder().has(Opcode::encode_half, Type::u32);
}

Value decode_half(Value bits) {
  return bits.builder().emit(Opcode::decode_half, Type::f32, {bits});
}

Value encode_half(Value value) {
  Builder& builder = value.builder();
  // A result that was just rounded is stored with no second conversion.
  const Instruction& source = builder.program()[value.id()];
  if (source.opcode == Opcode::decode_half) return {builder, source.operands[0], Type::u32};
  return builder.emit(Opcode::encode_half, Type::u32, {value});
}

Value decode_float(Value bits, DType dtype) {
  if (dtype == bfloat16) return bitcast(bits << 16, Type::f32);
  if (dtype == float16 && has_half(bits)) return decode_half(bits);
  if (dtype == float8_e5m2 && has_half(bits)) return decode_half(bits << 8);
  const NarrowFormat format(dtype);
  const Value code = bits & format.all_ones();
  const Value moved = code << format.dropped_bits();
  const Value subnormal =
      convert(bitcast(code, Type::i32), Type::f32) * format.smallest_subnormal();
  const Value finite =
      select(code < format.first_normal(), to_bits(subnormal), moved + format.bias_change());
  const Value magnitude = select(code < format.first_non_finite(), finite, moved | single_infinity);
  return bitcast(magnitude | ((bits ^ code) << (31 - format.sign_position())), Type::f32);
}

Value encode_float(Value value, DType dtype) {
  if (dtype == bfloat16) return to_bits(value) >> 16;
  if (dtype == float16 && has_half(value)) return encode_half(value);
  if (dtype == float8_e5m2 && has_half(value)) return encode_half(value) >> 8;
  const NarrowFormat format(dtype);
  const Value bits = to_bits(value);
  const Value magnitude = bits & ~single_sign;
  const Value units = bitcast(magnitude, Type::f32) * (1 / format.smallest_subnormal());
  const Value normal = (magnitude - format.bias_change()) >> format.dropped_bits();
  const Value number =
      select(magnitude < format.widen(format.first_normal()),
             bitcast(convert(units, Type::i32), Type::u32), min(normal, format.first_non_finite()));
  const Value code = select(magnitude > single_infinity, format.all_ones(), number);
  return code | ((bits ^ magnitude) >> (31 - format.sign_position()));
}

Value round_to_bfloat16(Value value) {
  const Value bits = to_bits(value);
  const Value rounded = (bits + ((bits >> 16) & 1) + 0x7FFF) & 0xFFFF0000U;
  return bitcast(select(is_nan(value), 0x7FC00000U, rounded), Type::f32);
}

Value round_float(Value value, DType dtype) {
  if (dtype == bfloat16) return round_to_bfloat16(value);
  if (dtype == float16 && has_half(value)) return decode_half(encode_half(value));
  const NarrowFormat format(dtype);
  const std::uint32_t largest = format.widen(format.first_non_finite() - 1);
  // Adding a power of two whose last place is the narrow float's makes the hardware round.
  const Value exponent =
      min(max(to_bits(value) & single_infinity, format.widen(format.first_normal())),
          largest & single_infinity);
  const Value shifter =
      bitcast(exponent + (format.dropped_bits() << single.mantissa_bits), Type::f32);
  const Value rounded = opaque(abs(value) + shifter) - shifter;
  const Value overflows = rounded > value.builder().constant_bits(Type::f32, largest);
  return flip_sign(select(overflows, format.has_infinity ? infinity : not_a_number, rounded),
                   value);
}

Value wrap_integer(Value value, DType dtype) {
  const int width = 8 * static_cast<int>(itemsize(dtype));
  if (is_unsigned_integer(dtype)) return value & ((1U << width) - 1);
  return (value << (32 - width)) >> (32 - width);
}

}  // namespace

Value fit(Value value, DType dtype) {
  if (dtype == bool_ || itemsize(dtype) >= 4) return value;
  return is_floating(dtype) ? round_float(value, dtype) : wrap_integer(value, dtype);
}

Value shorten_to_odd(Value wide) {
  const Value nearest = opaque(convert(wide, Type::f32));
  const Value size = abs(wide);
  const Value nearest_size = abs(convert(nearest, Type::f64));
  const Value bits = to_bits(nearest);
  const Value odd = select(nearest_size > size, bits - 1, bits) | 1;
  return bitcast(select(nearest_size == size, bits, odd), Type::f32);
}

Value integer_to_odd(Value integer) {
  Value magnitude = bitcast(abs(integer), unsigned_type(integer));
  // Each step leaves 11 to 24 bits of a number in its range, the last standing for all below it.
  for (int width = 24; width < bit_width(integer.type()); width += 14) {
    const std::uint64_t dropped = (std::uint64_t{1} << (width - 10)) - 1;
    const Value odd = (magnitude | ((magnitude & dropped) + dropped)) & ~dropped;
    magnitude = select(magnitude < (std::uint64_t{1} << width), magnitude, odd);
  }
  const Value size = convert(magnitude, Type::f32);
  return is_signed(integer.type()) ? select(integer < 0, -size, size) : size;
}

Element decode(Value bits, DType dtype) {
  if (dtype == bool_) return {dtype, bits != 0};
  if (is_floating(dtype)) return {dtype, decode_float(bits, dtype)};
  if (is_unsigned_integer(dtype)) return {dtype, bits};
  return {dtype, wrap_integer(bitcast(bits, Type::i32), dtype)};
}

Value encode(const Element& element) {
  const DType dtype = element.dtype;
  if (is_floating(dtype)) return encode_float(element.real, dtype);
  if (!is_signed_integer(dtype)) return convert(element.real, Type::u32);
  return wrap_integer(bitcast(element.real, Type::u32), dtype == int8 ? uint8 : uint16);
}

}  // namespace trine::detail::scalar
