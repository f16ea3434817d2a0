// The loops of arithmetic, comparisons and conversions.
#include <cmath>

#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/arithmetic.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

using scalar::Opcode;
using scalar::Type;

template <class D, class V>
HWY_INLINE hn::Vec<D> convert(D d, V v) {
  using To = hn::TFromD<D>;
  using From = hn::TFromV<V>;
  if constexpr (std::is_same_v<To, From>) {
    return v;
  } else if constexpr (sizeof(To) == sizeof(From)) {
    return hn::ConvertTo(d, v);
  } else if constexpr (sizeof(To) > sizeof(From)) {
    return hn::PromoteTo(d, v);
  } else if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    const hn::RebindToUnsigned<hn::DFromV<V>> wide;
    return hn::BitCast(d, hn::TruncateTo(hn::RebindToUnsigned<D>(), hn::BitCast(wide, v)));
  } else {
    return hn::DemoteTo(d, v);
  }
}

template <class V>
HWY_INLINE V fused_multiply_add(V a, V b, V c) {
#if HWY_NATIVE_FMA
  return hn::MulAdd(a, b, c);
#else
  for (std::size_t lane = 0; lane < hn::MaxLanes(hn::DFromV<V>()); ++lane) {
    c = hn::InsertLane(
        c, lane,
        std::fma(hn::ExtractLane(a, lane), hn::ExtractLane(b, lane), hn::ExtractLane(c, lane)));
  }
  return c;
#endif
}

TRINE_VECTOR_FUNCTION(Convert, convert(d, a));
TRINE_VECTOR_FUNCTION(MultiplyAdd, hn::MulAdd(a, b, c));
TRINE_VECTOR_FUNCTION(Fma, fused_multiply_add(a, b, c));
// Where Highway emulates these, it drops the sign of a zero.
TRINE_VECTOR_FUNCTION(Floor, hn::CopySign(hn::Floor(a), a));
TRINE_VECTOR_FUNCTION(Ceil, hn::CopySign(hn::Ceil(a), a));
TRINE_VECTOR_FUNCTION(Trunc, hn::Trunc(a));
TRINE_VECTOR_FUNCTION(Round, hn::CopySign(hn::Round(a), a));
TRINE_VECTOR_FUNCTION(FromZero, hn::Sub(hn::Zero(d), a));
TRINE_VECTOR_FUNCTION(And, hn::And(a, b));
TRINE_VECTOR_FUNCTION(Or, hn::Or(a, b));
TRINE_VECTOR_FUNCTION(Xor, hn::Xor(a, b));
TRINE_VECTOR_FUNCTION(Not, hn::Not(a));
TRINE_VECTOR_FUNCTION(ShiftLeft, hn::Shl(a, b));
TRINE_VECTOR_FUNCTION(ShiftRight, hn::Shr(a, b));
TRINE_VECTOR_FUNCTION(MultiplyHigh, hn::MulHigh(a, b));
TRINE_VECTOR_FUNCTION(Equal, booleans<A>(d, hn::Eq(a, b)));
// Highway's Ne is false for NaN on some targets.
TRINE_VECTOR_FUNCTION(NotEqual, booleans<A>(d, hn::Not(hn::Eq(a, b))));
TRINE_VECTOR_FUNCTION(Less, booleans<A>(d, hn::Lt(a, b)));
TRINE_VECTOR_FUNCTION(LessEqual, booleans<A>(d, hn::Le(a, b)));
TRINE_VECTOR_FUNCTION(IsNan, booleans<A>(d, hn::IsNaN(a)));
TRINE_VECTOR_FUNCTION(Select, hn::IfNegativeThenElse(convert(d, a), b, c));

// Highway's emulation of these two mishandles NaN and infinity, so they need the instructions.
#if (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2) || (HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON)
template <class D>
using Halves = hn::Rebind<hwy::float16_t, D>;
template <class D>
using HalfBits = hn::Rebind<std::uint16_t, D>;
TRINE_VECTOR_FUNCTION(DecodeHalf,
                      hn::PromoteTo(d, hn::BitCast(Halves<D>(), hn::TruncateTo(HalfBits<D>(), a))));
TRINE_VECTOR_FUNCTION(EncodeHalf,
                      hn::PromoteTo(d, hn::BitCast(HalfBits<D>(), hn::DemoteTo(Halves<D>(), a))));
constexpr Loop decode_half = apply<DecodeHalf, float, std::uint32_t>;
constexpr Loop encode_half = apply<EncodeHalf, std::uint32_t, float>;
#else
constexpr Loop decode_half = nullptr;
constexpr Loop encode_half = nullptr;
#endif

template <class To, class From>
constexpr Loop conversion() {
  if constexpr (std::is_integral_v<To> && std::is_integral_v<From>) {
    // The source's sign alone decides how it is extended.
    using Unsigned = hwy::MakeUnsigned<To>;
    using Extended = std::conditional_t<std::is_signed_v<From>, hwy::MakeSigned<To>, Unsigned>;
    if constexpr (sizeof(To) > sizeof(From)) {
      return apply<Convert, Extended, From>;
    } else {
      return apply<Convert, Unsigned, hwy::MakeUnsigned<From>>;
    }
  } else {
    return apply<Convert, To, From>;
  }
}

template <class T>
Loop float_loop(Opcode opcode) {
  switch (opcode) {
    case Opcode::negate: return apply<Negate, T>;
    case Opcode::abs: return apply<Abs, T>;
    case Opcode::multiply_add: return apply<MultiplyAdd, T>;
    case Opcode::fma: return apply<Fma, T>;
    case Opcode::sqrt: return apply<Sqrt, T>;
    case Opcode::floor: return apply<Floor, T>;
    case Opcode::ceil: return apply<Ceil, T>;
    case Opcode::trunc: return apply<Trunc, T>;
    case Opcode::round: return apply<Round, T>;
    case Opcode::minimum: return apply<Minimum, T>;
    case Opcode::maximum: return apply<Maximum, T>;
    case Opcode::is_nan: return apply<IsNan, Boolean, T>;
    default: return nullptr;
  }
}

template <class T>
Loop integer_loop(Opcode opcode) {
  using Bits = Wrapping<T>;
  switch (opcode) {
    case Opcode::negate: return apply<FromZero, Bits>;
    case Opcode::abs: return apply<Abs, hwy::MakeSigned<T>>;
    case Opcode::bit_and: return apply<And, Bits>;
    case Opcode::bit_or: return apply<Or, Bits>;
    case Opcode::bit_xor: return apply<Xor, Bits>;
    case Opcode::bit_not: return apply<Not, Bits>;
    case Opcode::shift_left: return apply<ShiftLeft, Bits>;
    case Opcode::shift_right: return apply<ShiftRight, T>;
    default: return nullptr;
  }
}

template <class T>
Loop loop_on(Opcode opcode) {
  switch (opcode) {
    case Opcode::add: return apply<Add, Wrapping<T>>;
    case Opcode::subtract: return apply<Subtract, Wrapping<T>>;
    case Opcode::multiply: return apply<Multiply, Wrapping<T>>;
    case Opcode::divide: return apply<Divide, T>;
    case Opcode::min: return apply<Min, T>;
    case Opcode::max: return apply<Max, T>;
    case Opcode::equal: return apply<Equal, Boolean, Wrapping<T>>;
    case Opcode::not_equal: return apply<NotEqual, Boolean, Wrapping<T>>;
    case Opcode::less: return apply<Less, Boolean, T>;
    case Opcode::less_equal: return apply<LessEqual, Boolean, T>;
    default: break;
  }
  if constexpr (std::is_integral_v<T>) {
    return integer_loop<T>(opcode);
  } else {
    return float_loop<T>(opcode);
  }
}

Loop arithmetic(Opcode opcode, Type result, Type operand) {
  switch (opcode) {
    case Opcode::decode_half: return decode_half;
    case Opcode::encode_half: return encode_half;
    case Opcode::multiply_high: return apply<MultiplyHigh, std::uint32_t>;
    case Opcode::select:
      if (width_of(result) == 8) return apply<Select, std::int64_t, Boolean, std::int64_t>;
      return apply<Select, std::int32_t>;
    case Opcode::convert:
      return visit_type(result, [&]<class To>(To) {
        return visit_type(operand, []<class From>(From) { return conversion<To, From>(); });
      });
    default: return visit_type(operand, [&]<class T>(T) { return loop_on<T>(opcode); });
  }
}

bool any_true(const std::byte* bytes, std::int64_t count) {
  const Tag<Boolean> d;
  const auto* values = elements<Boolean>(bytes);
  const std::int64_t whole = count - count % lanes<Boolean>;
  for (std::int64_t i = 0; i < whole; i += lanes<Boolean>) {
    if (!hn::AllFalse(d, hn::IsNegative(hn::LoadU(d, values + i)))) return true;
  }
  Boolean rest = 0;
  for (std::int64_t i = whole; i < count; ++i) rest |= values[i];
  return rest != 0;
}

const char* target_name() { return hwy::TargetName(HWY_TARGET); }

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(arithmetic);
HWY_EXPORT(any_true);
HWY_EXPORT(target_name);

Loop find_arithmetic(scalar::Opcode opcode, scalar::Type result, scalar::Type operand) {
  return HWY_DYNAMIC_DISPATCH(arithmetic)(opcode, result, operand);
}

AnyTrue find_any_true() { return HWY_DYNAMIC_POINTER(any_true); }

std::string_view instruction_set() { return HWY_DYNAMIC_DISPATCH(target_name)(); }

}  // namespace trine::detail::cpu
#endif
