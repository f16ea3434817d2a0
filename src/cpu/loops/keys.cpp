// The loops that make, unmake, search and partition the keys of a sort.
#include <bit>
#include <cstring>

#include "cpu/loops/key_loops.hpp"
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/keys.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

template <class Bits>
using CodeOf = std::conditional_t<sizeof(Bits) == 8, std::uint64_t, std::uint32_t>;

// These two move a vector's worth, or `left` elements if that is less. Missing lanes are zero.

template <class Bits, class Code = CodeOf<Bits>>
HWY_INLINE Vector<Code> load_bits(const Bits* in, std::int64_t left) {
  const hn::Rebind<Bits, Tag<Code>> d;
  const auto bits = left >= lanes<Code> ? hn::LoadU(d, in) : hn::LoadN(d, in, left);
  if constexpr (std::is_same_v<Bits, Code>) {
    return bits;
  } else {
    return hn::PromoteTo(Tag<Code>(), bits);
  }
}

template <class Bits, class Code = CodeOf<Bits>>
HWY_INLINE void store_bits(Bits* out, Vector<Code> wide, std::int64_t left) {
  const hn::Rebind<Bits, Tag<Code>> d;
  hn::Vec<decltype(d)> bits;
  if constexpr (std::is_same_v<Bits, Code>) {
    bits = wide;
  } else {
    bits = hn::TruncateTo(d, wide);
  }
  if (left >= lanes<Code>) return hn::StoreU(bits, d, out);
  hn::StoreN(bits, d, out, left);
}

// A KeyRule in every lane.
template <class Code>
class VectorRule {
 public:
  using V = Vector<Code>;

  HWY_INLINE explicit VectorRule(const KeyRule& rule)
      : all_(spread(rule.all)),
        sign_(spread(rule.sign)),
        flip_(spread(rule.flip)),
        largest_(spread(rule.largest)),
        nan_(spread(rule.nan)),
        below_sign_(spread(rule.sign == 0 ? 0 : rule.sign - 1)),
        nans_(spread(rule.sign == 0 ? 0 : rule.sign - 1 - rule.largest)) {}

  static HWY_INLINE V spread(std::uint64_t bits) {
    return hn::Set(Tag<Code>(), static_cast<Code>(bits));
  }

  HWY_INLINE V key(V bits) const {
    const V magnitude = hn::AndNot(sign_, bits);
    const V number = hn::IfThenElse(hn::Eq(magnitude, bits), bits, hn::Sub(spread(0), magnitude));
    return hn::IfThenElse(hn::Gt(magnitude, largest_), nan_, hn::And(hn::Xor(number, flip_), all_));
  }
  HWY_INLINE hn::Mask<Tag<Code>> is_minus_zero_or_nan(V bits) const {
    return hn::Or(hn::Eq(bits, sign_), hn::Gt(hn::AndNot(sign_, bits), largest_));
  }

  // Mirroring the negative floats orders all patterns, with NaNs at both ends. The subtraction
  // wraps the low ones round to the top.
  HWY_INLINE V encode(V bits) const {
    return hn::And(hn::Sub(hn::Xor(mirror(bits), flip_), nans_), all_);
  }
  HWY_INLINE V decode(V code) const { return mirror(hn::Xor(hn::Add(code, nans_), flip_)); }

 private:
  HWY_INLINE V mirror(V bits) const {
    return hn::Xor(bits, hn::IfThenElseZero(hn::Eq(hn::And(bits, sign_), sign_), below_sign_));
  }

  V all_, sign_, flip_, largest_, nan_, below_sign_, nans_;
};

template <class Bits, class Code = CodeOf<Bits>>
bool encode(void* codes, const std::byte* in, std::int64_t count, const KeyRule& rule) {
  const VectorRule<Code> vectors(rule);
  auto is_special = hn::MaskFalse(Tag<Code>());
  for (std::int64_t i = 0; i < count; i += lanes<Code>) {
    const auto bits = load_bits(elements<Bits>(in) + i, count - i);
    is_special = hn::Or(is_special, vectors.is_minus_zero_or_nan(bits));
    store_bits(static_cast<Code*>(codes) + i, vectors.encode(bits), count - i);
  }
  return rule.sign != 0 && !hn::AllFalse(Tag<Code>(), is_special);
}

template <class Bits, class Code = CodeOf<Bits>>
void decode(std::byte* out, const void* codes, std::int64_t count, const KeyRule& rule) {
  const VectorRule<Code> vectors(rule);
  for (std::int64_t i = 0; i < count; i += lanes<Code>) {
    const auto code = load_bits(static_cast<const Code*>(codes) + i, count - i);
    store_bits(elements<Bits>(out) + i, vectors.decode(code), count - i);
  }
}

template <class Bits, class Code = CodeOf<Bits>>
std::int64_t find(std::uint64_t* positions, const std::byte* in, std::int64_t begin,
                  std::int64_t end, const KeyRule& rule, std::uint64_t limit) {
  const Tag<Code> d;
  const VectorRule<Code> vectors(rule);
  const auto limits = vectors.spread(limit);
  std::int64_t found = 0;
  // One loop over the hits of 64 elements mispredicts less than one for each vector.
  for (; begin < end; begin += 64) {
    const std::int64_t count = std::min<std::int64_t>(end - begin, 64);
    std::uint64_t misses = count == 64 ? 0 : ~std::uint64_t{0} << count;
    for (std::int64_t i = 0; i < count; i += lanes<Code>) {
      const auto keys = vectors.key(load_bits(elements<Bits>(in) + begin + i, count - i));
      misses |= hn::BitsFromMask(d, hn::Gt(keys, limits)) << i;
    }
    for (std::uint64_t hits = ~misses; hits != 0; hits &= hits - 1) {
      positions[found++] = static_cast<std::uint64_t>(begin + std::countr_zero(hits));
    }
  }
  return found;
}

// Whole vectors are stored, but never beyond the one that has just been read.
template <class Code>
std::int64_t partition(void* memory, std::int64_t count, std::uint64_t pivot, void* spare) {
  const Tag<Code> d;
  const auto pivots = VectorRule<Code>::spread(pivot);
  auto* const codes = static_cast<Code*>(memory);
  auto* const highs = static_cast<Code*>(spare);
  std::int64_t lows = 0;
  std::int64_t i = 0;
  for (; i + lanes<Code> <= count; i += lanes<Code>) {
    const auto vector = hn::LoadU(d, codes + i);
    const auto is_low = hn::Lt(vector, pivots);
    hn::StoreU(hn::Compress(vector, is_low), d, codes + lows);
    hn::StoreU(hn::CompressNot(vector, is_low), d, highs + i - lows);
    lows += static_cast<std::int64_t>(hn::CountTrue(d, is_low));
  }
  for (; i < count; ++i) {
    const Code code = codes[i];
    codes[lows] = highs[i - lows] = code;
    lows += code < pivot ? 1 : 0;
  }
  std::memcpy(codes + lows, highs, static_cast<std::size_t>(count - lows) * sizeof(Code));
  return lows;
}

template <class Bits>
KeyLoops loops_for() {
  return {encode<Bits>, decode<Bits>, find<Bits>, partition<CodeOf<Bits>>};
}

KeyLoops key_loops(std::size_t itemsize) {
  switch (itemsize) {
    case 1: return loops_for<std::uint8_t>();
    case 2: return loops_for<std::uint16_t>();
    case 4: return loops_for<std::uint32_t>();
    default: return loops_for<std::uint64_t>();
  }
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(key_loops);

KeyLoops find_key_loops(std::size_t itemsize) { return HWY_DYNAMIC_DISPATCH(key_loops)(itemsize); }

}  // namespace trine::detail::cpu
#endif
