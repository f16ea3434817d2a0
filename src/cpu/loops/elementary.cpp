// The loops of elementary functions, from SLEEF. The commonest have shorter
// code of their own for ordinary arguments.
#include <limits>
#include <numbers>

#include "cpu/loops/targets.hpp"
#include "scalar/portable/coefficients.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/elementary.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"
#include "cpu/loops/series-inl.hpp"

// The opcode, and SLEEF's name for the error bound in tenths of an ulp. sinh, cosh, asinh, acosh,
// log1p and fmod are left to the scalar language, as SLEEF's fail for the largest arguments.
// clang-format off
#define TRINE_SLEEF_UNARY(X)                                                                    \
  X(exp2, u10) X(expm1, u10) X(log2, u35) X(log10, u10)                                     \
  X(tan, u35) X(asin, u35) X(acos, u35) X(atan, u35) X(atanh, u10)                              \
  X(cbrt, u35) X(erfc, u15)
#define TRINE_SLEEF_BINARY(X) X(atan2, u35)
// clang-format on

// In the finz and cinz versions a lane's result does not depend on the other lanes, so it is the
// same wherever a tile begins.
#undef TRINE_FLOATS
#undef TRINE_DOUBLES
#if HWY_TARGET == HWY_AVX3
#define TRINE_FLOATS(name, bound) Sleef_finz_##name##f16_##bound##avx512f
#define TRINE_DOUBLES(name, bound) Sleef_finz_##name##d8_##bound##avx512f
#elif HWY_TARGET == HWY_AVX2
#define TRINE_FLOATS(name, bound) Sleef_finz_##name##f8_##bound##avx2
#define TRINE_DOUBLES(name, bound) Sleef_finz_##name##d4_##bound##avx2
#elif HWY_TARGET == HWY_SSE2
#define TRINE_FLOATS(name, bound) Sleef_cinz_##name##f4_##bound##sse2
#define TRINE_DOUBLES(name, bound) Sleef_cinz_##name##d2_##bound##sse2
#elif HWY_ARCH_ARM_A64 && HWY_TARGET_IS_NEON
#define TRINE_FLOATS(name, bound) Sleef_finz_##name##f4_##bound##advsimd
#define TRINE_DOUBLES(name, bound) Sleef_finz_##name##d2_##bound##advsimd
#endif

#ifndef TRINE_SLEEF_IS_OLD
#define TRINE_SLEEF_IS_OLD false
#endif

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {

#ifdef TRINE_FLOATS
using Floats = decltype(Vector<float>().raw);
using Doubles = decltype(Vector<double>().raw);

// sleef.h declares only what the whole file's compiler flags allow.
extern "C" {
#define TRINE_DECLARE_UNARY(name, bound)    \
  Floats TRINE_FLOATS(name, bound)(Floats); \
  Doubles TRINE_DOUBLES(name, bound)(Doubles);
#define TRINE_DECLARE_BINARY(name, bound)           \
  Floats TRINE_FLOATS(name, bound)(Floats, Floats); \
  Doubles TRINE_DOUBLES(name, bound)(Doubles, Doubles);
TRINE_DECLARE_UNARY(exp, u10)
TRINE_DECLARE_UNARY(log, u35)
TRINE_DECLARE_UNARY(sin, u35)
TRINE_DECLARE_UNARY(cos, u35)
TRINE_DECLARE_UNARY(tanh, u35)
TRINE_DECLARE_BINARY(pow, u10)
TRINE_DECLARE_BINARY(hypot, u05)
TRINE_SLEEF_UNARY(TRINE_DECLARE_UNARY)
TRINE_SLEEF_BINARY(TRINE_DECLARE_BINARY)
}
#endif

namespace {

template <auto Function>
TRINE_VECTOR_FUNCTION(Unary, A{Function(a.raw)});
template <auto Function>
TRINE_VECTOR_FUNCTION(Binary, A{Function(a.raw, b.raw)});

// The SLEEF of many distributions gives infinity for an exp or a pow within two millionths of the
// largest double. The square of its root is right within 3 ulp.
template <class D>
constexpr bool overflows_early = TRINE_SLEEF_IS_OLD && sizeof(hn::TFromD<D>) == 8;

template <class D, class V>
HWY_INLINE V with_late_overflow(D d, V result, V root) {
  // Half of the least exponent is 0, and the root then 1.
  const auto is_doubtful = hn::And(hn::IsInf(result), hn::Gt(root, hn::Set(d, 1)));
  return hn::IfThenElse(is_doubtful, hn::CopySignToAbs(hn::Mul(root, root), result), result);
}

template <auto General, class D, class V>
HWY_INLINE V exponentiate(D d, V x, V y) {
  const V result{General(x.raw, y.raw)};
  if (!overflows_early<D> || hn::AllFalse(d, hn::IsInf(result))) return result;
  const V half = hn::Mul(y, hn::Set(d, 0.5F));
  return with_late_overflow(d, result, V{General(hn::Abs(x).raw, half.raw)});
}

constexpr double atanh_term(int k) { return 2.0 / (2 * k + 1); }
constexpr double sine_term(int k) { return (k % 2 == 0 ? 1 : -1) * exp_term(2 * k + 1); }
constexpr double cosine_term(int k) { return (k % 2 == 0 ? 1 : -1) * exp_term(2 * k); }

// A positive x times 2^n, which may be subnormal. That is built from integers, since Intel's
// processors take over a hundred cycles for a product that underflows.
template <class D, class V>
HWY_INLINE V scale_down(D d, V x, V n_bits) {
  using T = hn::TFromD<D>;
  using Range = std::numeric_limits<T>;
  using Bits = hwy::MakeUnsigned<T>;
  constexpr int fraction_bits = Facts<T>::fraction_bits;
  const hn::RebindToSigned<D> integers;
  const hn::RebindToUnsigned<D> bits;
  const V normal = add_bits(d, x, n_bits);
  const auto is_subnormal = hn::RebindMask(
      d, hn::Lt(hn::BitCast(integers, normal), hn::BitCast(integers, hn::Set(d, Range::min()))));
  // Counted in the smallest subnormal and rounded to a whole number, it is its own bits.
  constexpr Bits lift = Bits{Range::digits - Range::min_exponent} << fraction_bits;
  const V units = add_bits(d, normal, hn::BitCast(d, hn::Set(bits, lift)));
  const V whole = hn::Set(d, static_cast<T>(Bits{1} << fraction_bits));
  const auto subnormal =
      hn::Sub(hn::BitCast(bits, hn::Add(units, whole)), hn::BitCast(bits, whole));
  return hn::IfThenElse(is_subnormal, hn::BitCast(d, subnormal), normal);
}

// Within 1.5 ulp.
template <auto General, class D, class V>
HWY_INLINE V exponential(D d, V x) {
  using F = Facts<hn::TFromD<D>>;
  const auto [r, n_bits] = reduce_by_ln2(d, x);
  const V fraction = exp_series<0>(d, r);
  const V reach = hn::Set(d, F::is_double ? 708 : 87);
  if (HWY_LIKELY(hn::AllTrue(d, hn::Lt(hn::Abs(x), reach)))) return add_bits(d, fraction, n_bits);
  const auto vanishes = hn::Lt(x, hn::Set(d, F::is_double ? -746 : -104));
  const V result = hn::IfThenZeroElse(vanishes, scale_down(d, fraction, n_bits));
  const auto is_done = hn::Lt(x, reach);
  if (hn::AllTrue(d, is_done)) return result;
  V large{General(x.raw)};
  if constexpr (overflows_early<D>) {
    large = with_late_overflow(d, large, V{General(hn::Mul(x, hn::Set(d, 0.5)).raw)});
  }
  return hn::IfThenElse(is_done, result, large);
}

template <class T>
constexpr double erfc_term(int k) {
  const auto index = static_cast<std::size_t>(k);
  using namespace scalar::portable;
  return Facts<T>::is_double ? erfc_terms_f64[index] : erfc_terms_f32[index];
}

// As portable::normal_tail, but a fused multiply-add gives the rounding error of x^2 / 2.
template <class D, class V>
HWY_INLINE V normal_tail(D d, V x) {
  using T = hn::TFromD<D>;
  using F = Facts<T>;
  constexpr T sqrt2 = std::numbers::sqrt2_v<T>;
  const V size = hn::Min(x, hn::Set(d, F::is_double ? 39 : T{14.5}));
  const V half = hn::Mul(size, hn::Set(d, T{-0.5}));
  const V exponent = hn::Mul(half, size);
  const auto [head, n_bits] = reduce_by_ln2(d, exponent);
  const V r = hn::Add(head, hn::MulSub(half, size, exponent));
  const V less_one = hn::MulAdd(hn::Mul(r, r), exp_series<2>(d, r), r);
  const V t = hn::Div(size, hn::Add(size, hn::Set(d, 3 * sqrt2)));
  const V centred = hn::Sub(t, hn::Set(d, T{0.5}));
  const V shape = hn::Mul(t, series<erfc_term<T>, 0, F::is_double ? 22 : 9>(d, centred));
  const V excess = hn::Add(hn::MulAdd(less_one, shape, shape), less_one);
  const V divisor = hn::MulAdd(size, hn::Set(d, 2 * sqrt2), hn::Set(d, 2));
  return scale_down(d, hn::Div(hn::Add(excess, hn::Set(d, 1)), divisor), n_bits);
}

// For x = 2^e (1 + f) with 1 + f within a factor of sqrt(2) of 1, log(1 + f) is 2 atanh(s) with
// s = f / (2 + f), whose first term 2 s is f - s f. Within 1.5 ulp.
template <auto General, class D, class V>
HWY_INLINE V logarithm(D d, V x) {
  using T = hn::TFromD<D>;
  using F = Facts<T>;
  const hn::RebindToUnsigned<D> bits;
  const auto bits_of = [&](T value) HWY_ATTR { return hn::BitCast(bits, hn::Set(d, value)); };
  const auto lowest = bits_of(std::numbers::sqrt2_v<T> / 2);
  const auto moved = hn::Add(hn::BitCast(bits, x), hn::Sub(bits_of(1), lowest));
  const V biased =
      hn::BitCast(d, hn::Add(hn::ShiftRight<F::fraction_bits>(moved), bits_of(F::shifter)));
  const V e = hn::Sub(biased, hn::Set(d, F::shifter + (std::numeric_limits<T>::max_exponent - 1)));
  const auto fraction = hn::And(moved, hn::Set(bits, hwy::MantissaMask<T>()));
  const V f = hn::Sub(hn::BitCast(d, hn::Add(fraction, lowest)), hn::Set(d, 1));
  const V s = hn::Div(f, hn::Add(f, hn::Set(d, 2)));
  const V z = hn::Mul(s, s);
  const V tail = hn::MulSub(z, series<atanh_term, 1, F::is_double ? 10 : 4>(d, z), f);
  const V small = hn::MulAdd(s, tail, hn::Mul(e, hn::Set(d, F::ln2_low)));
  const V result = hn::MulAdd(e, hn::Set(d, F::ln2_high), hn::Add(small, f));
  const auto is_normal = hn::And(hn::Ge(x, hn::Set(d, std::numeric_limits<T>::min())),
                                 hn::Le(x, hn::Set(d, std::numeric_limits<T>::max())));
  if (HWY_LIKELY(hn::AllTrue(d, is_normal))) return result;
  return hn::IfThenElse(is_normal, result, V{General(x.raw)});
}

// x is n quarter turns and r, with |r| <= pi / 4, and n picks a Taylor series for the sine or the
// cosine of r, and a sign. The reduction needs fused multiply-adds. Within 2 ulp.
template <auto General, bool IsCosine, class D, class V>
HWY_INLINE V sinusoid(D d, V x) {
  if constexpr (!HWY_NATIVE_FMA) return V{General(x.raw)};
  using T = hn::TFromD<D>;
  using F = Facts<T>;
  const V size = hn::Abs(x);
  // A cosine is the sine of one more quarter turn.
  const V shifter = hn::Set(d, F::shifter + (IsCosine ? 1 : 0));
  const V shifted = hn::MulAdd(size, hn::Set(d, 2 * std::numbers::inv_pi_v<T>), shifter);
  const V n = hn::Sub(shifted, shifter);
  V r = hn::NegMulAdd(n, hn::Set(d, F::quarter_high), size);
  r = hn::NegMulAdd(n, hn::Set(d, F::quarter_middle), r);
  r = hn::NegMulAdd(n, hn::Set(d, F::quarter_low), r);
  const V z = hn::Mul(r, r);
  const V sine = hn::MulAdd(hn::Mul(r, z), series<sine_term, 1, F::is_double ? 8 : 4>(d, z), r);
  const V cosine = series<cosine_term, 0, F::is_double ? 8 : 5>(d, z);
  constexpr int sign_bit = sizeof(T) * 8 - 1;
  const auto quarters = hn::BitCast(hn::RebindToUnsigned<D>(), shifted);
  const V is_odd = hn::BitCast(d, hn::ShiftLeft<sign_bit>(quarters));
  V sign = hn::BitCast(d, hn::ShiftLeft<sign_bit - 1>(quarters));
  if constexpr (!IsCosine) sign = hn::Xor(sign, x);
  const V result =
      hn::Xor(hn::IfNegativeThenElse(is_odd, cosine, sine), hn::And(sign, hn::SignBit(d)));
  const auto is_near = hn::Lt(size, hn::Set(d, F::is_double ? 0x1p30 : 0x1p15));
  if (HWY_LIKELY(hn::AllTrue(d, is_near))) return result;
  return hn::IfThenElse(is_near, result, V{General(x.raw)});
}

// t / (t + 2), where t is exp(2 |x|) - 1. Within 3 ulp.
template <auto General, class D, class V>
HWY_INLINE V hyperbolic_tangent(D d, V x) {
  if constexpr (!HWY_NATIVE_FMA) return V{General(x.raw)};
  const V one = hn::Set(d, 1);
  const V size = hn::Min(hn::Abs(x), hn::Set(d, 20));
  const auto [r, n_bits] = reduce_by_ln2(d, hn::Add(size, size));
  const V small = hn::MulAdd(hn::Mul(r, r), exp_series<2>(d, r), r);
  const V power = add_bits(d, one, n_bits);
  const V t = hn::MulAdd(small, power, hn::Sub(power, one));
  const V result = hn::CopySignToAbs(hn::Div(t, hn::Add(t, hn::Set(d, 2))), x);
  return hn::IfThenElse(hn::IsNaN(x), x, result);
}

// The squares of floats are exact in doubles, and cannot overflow there. Within 0.501 ulp.
template <auto General, class D, class V>
HWY_INLINE V hypotenuse(D d, V x, V y) {
  if constexpr (Facts<hn::TFromD<D>>::is_double) {
    return V{General(x.raw, y.raw)};
  } else {
    const hn::Repartition<double, D> wide;
    const auto length = [](auto a, auto b) HWY_ATTR {
      return hn::DemoteTo(hn::Half<D>(), hn::Sqrt(hn::MulAdd(a, a, hn::Mul(b, b))));
    };
    const V result =
        hn::Combine(d, length(hn::PromoteUpperTo(wide, x), hn::PromoteUpperTo(wide, y)),
                    length(hn::PromoteLowerTo(wide, x), hn::PromoteLowerTo(wide, y)));
    return hn::IfThenElse(hn::Or(hn::IsInf(x), hn::IsInf(y)), hn::Inf(d), result);
  }
}

template <auto General>
TRINE_VECTOR_FUNCTION(Hypot, hypotenuse<General>(d, a, b));
template <auto General>
TRINE_VECTOR_FUNCTION(Sin, sinusoid<General, false>(d, a));
template <auto General>
TRINE_VECTOR_FUNCTION(Cos, sinusoid<General, true>(d, a));
template <auto General>
TRINE_VECTOR_FUNCTION(Tanh, hyperbolic_tangent<General>(d, a));
template <auto General>
TRINE_VECTOR_FUNCTION(Exp, exponential<General>(d, a));
template <auto General>
TRINE_VECTOR_FUNCTION(Log, logarithm<General>(d, a));
template <auto General>
TRINE_VECTOR_FUNCTION(Pow, exponentiate<General>(d, a, b));
TRINE_VECTOR_FUNCTION(NormalTail, normal_tail(d, a));

Loop elementary(scalar::Opcode opcode, [[maybe_unused]] bool is_double) {
  switch (opcode) {
#if HWY_NATIVE_FMA
    case scalar::Opcode::normal_tail:
      return is_double ? apply<NormalTail, double> : apply<NormalTail, float>;
#endif
#ifdef TRINE_FLOATS
#define TRINE_CASE(Arity, name, bound)                                  \
  case scalar::Opcode::name:                                            \
    return is_double ? apply<Arity<TRINE_DOUBLES(name, bound)>, double> \
                     : apply<Arity<TRINE_FLOATS(name, bound)>, float>;
#define TRINE_UNARY_CASE(name, bound) TRINE_CASE(Unary, name, bound)
#define TRINE_BINARY_CASE(name, bound) TRINE_CASE(Binary, name, bound)
      TRINE_CASE(Exp, exp, u10)
      TRINE_CASE(Log, log, u35)
      TRINE_CASE(Sin, sin, u35)
      TRINE_CASE(Cos, cos, u35)
      TRINE_CASE(Tanh, tanh, u35)
      TRINE_CASE(Pow, pow, u10)
      TRINE_CASE(Hypot, hypot, u05)
      TRINE_SLEEF_UNARY(TRINE_UNARY_CASE)
      TRINE_SLEEF_BINARY(TRINE_BINARY_CASE)
#endif
    default: return nullptr;
  }
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(elementary);

Loop find_elementary(scalar::Opcode opcode, scalar::Type type) {
  return HWY_DYNAMIC_DISPATCH(elementary)(opcode, type == scalar::Type::f64);
}

}  // namespace trine::detail::cpu
#endif
