// Random numbers from counters, by Philox4x32-10 (Salmon, Moraes, Dror and Shaw, "Parallel random
// numbers: as easy as 1, 2, 3", 2011). Each op takes the element's position, the two words of the
// draw's number, the two words of the seed, and a parameter of the result's dtype. Programs rely on
// the streams, so these must never change.
#include <array>
#include <cstdint>
#include <numbers>

#include "scalar/math.hpp"
#include "scalar/ops.hpp"

namespace trine::detail::scalar::ops {

namespace {

using Words = std::array<Value, 4>;

// The counter is the position and then the draw's number, low words first; the key is the seed.
Words philox(std::span<const Element> x) {
  const Value position = x[0].real;
  const Value low = convert(position, Type::u32);
  const Value high =
      bit_width(position.type()) == 64 ? convert(position >> 32, Type::u32) : low.like(0);
  Words words{low, high, x[1].real, x[2].real};
  for (std::uint32_t round = 0; round < 10; ++round) {
    const Value first = low.like(0xD2511F53U);
    const Value second = low.like(0xCD9E8D57U);
    words = {multiply_high(second, words[2]) ^ words[1] ^ (x[3].real + round * 0x9E3779B9U),
             second * words[2],
             multiply_high(first, words[0]) ^ words[3] ^ (x[4].real + round * 0xBB67AE85U),
             first * words[0]};
  }
  return words;
}

// The 32 or 64 bits from `first` on, as a number of the given type.
Value bits_from(const Words& words, std::size_t first, Type type) {
  if (bit_width(type) == 32) return convert(words[first], type);
  const Value high = convert(words[first], type);
  const Value low = convert(words[first + 1], type);
  return high * 0x1p32 + low;
}

Value upper_product(Value a, Value b) {
  if (a.type() == Type::u32) return multiply_high(a, b);
  constexpr std::uint32_t half = 0xFFFFFFFFU;
  const Value middle = (a >> 32) * (b & half) + (((a & half) * (b & half)) >> 32);
  return (a >> 32) * (b >> 32) + (middle >> 32) +
         (((a & half) * (b >> 32) + (middle & half)) >> 32);
}

}  // namespace

// The leading 24 or 53 bits, times the parameter.
Element random_fraction(std::span<const Element> x) {
  const Words words = philox(x);
  const Value unit = x[5].real;
  if (unit.type() == Type::f32) return {x[5].dtype, convert(words[0] >> 8, Type::f32) * unit};
  return {x[5].dtype,
          (convert(words[0], Type::f64) * 0x1p21 + convert(words[1] >> 11, Type::f64)) * unit};
}

// Box and Muller's transform, times the parameter. float32 reaches 6.7 deviations, float64 9.4.
Element random_normal(std::span<const Element> x) {
  const Words words = philox(x);
  const Type type = x[5].real.type();
  const double unit = type == Type::f32 ? 0x1p-32 : 0x1p-64;
  const Value radius = scalar::sqrt(-2 * scalar::log((bits_from(words, 0, type) + 0.5) * unit));
  const Value angle = (bits_from(words, 2, type) * unit - 0.5) * (2 * std::numbers::pi);
  return {x[5].dtype, radius * scalar::cos(angle) * x[5].real};
}

// The whole part of the parameter times a fraction of twice its width. No number is likelier than
// another by more than 1 part in 2^32.
Element random_below(std::span<const Element> x) {
  const Words words = philox(x);
  const Value count = x[5].real;
  const Value high = bits_from(words, 0, count.type());
  const Value low = bits_from(words, count.type() == Type::u32 ? 1 : 2, count.type());
  const Value middle = high * count;
  const Value carry = convert(middle + upper_product(low, count) < middle, count.type());
  return {x[5].dtype, select(count == 0, high, upper_product(high, count) + carry)};
}

}  // namespace trine::detail::scalar::ops
