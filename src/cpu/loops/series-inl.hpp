// Power series on vectors, and the parts of exp. Highway includes it once for each target.
#if defined(TRINE_CPU_SERIES_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef TRINE_CPU_SERIES_TOGGLE
#undef TRINE_CPU_SERIES_TOGGLE
#else
#define TRINE_CPU_SERIES_TOGGLE
#endif

#include <limits>
#include <numbers>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {

template <class T>
struct Facts {
  static constexpr bool is_double = sizeof(T) == 8;
  static constexpr int fraction_bits = std::numeric_limits<T>::digits - 1;
  // log(2) in two parts. A product of the first with an exponent is exact.
  static constexpr T ln2_high = is_double ? 0x1.62e42fefp-1 : 0x1.62e4p-1;
  static constexpr T ln2_low = is_double ? 0x1.473de6af278edp-34 : 0x1.7f7d1cf79abcap-20;
  // pi / 2 in three parts, each the rounded rest.
  static constexpr T quarter_high = std::numbers::pi_v<T> / 2;
  static constexpr T quarter_middle = is_double ? 0x1.1a62633145c07p-54 : -0x1.777a5cp-25;
  static constexpr T quarter_low = is_double ? -0x1.f1976b7ed8fbcp-110 : -0x1.ee59dap-50;
  // Adding it rounds to a whole number, which the sum's low bits then hold.
  static constexpr T shifter = T{1.5} * (std::int64_t{1} << fraction_bits);
};

// The sum of coefficient(k) x^(k - First) for k from First to Last.
template <auto Coefficient, int First, int Last, class D, class V>
HWY_INLINE V series(D d, V x) {
  constexpr auto coefficient = static_cast<hn::TFromD<D>>(Coefficient(First));
  if constexpr (First == Last) {
    return hn::Set(d, coefficient);
  } else {
    return hn::MulAdd(series<Coefficient, First + 1, Last>(d, x), x, hn::Set(d, coefficient));
  }
}

constexpr double exp_term(int k) { return k == 0 ? 1 : exp_term(k - 1) / k; }

// Cody and Waite's reduction of x to n log(2) + r, with |r| <= log(2) / 2.
template <class V>
struct Reduced {
  V r;
  V n_bits;  // Adding them to a float's bits multiplies it by 2^n.
};

template <class D, class V>
HWY_INLINE Reduced<V> reduce_by_ln2(D d, V x) {
  using F = Facts<hn::TFromD<D>>;
  const V shifted =
      hn::MulAdd(x, hn::Set(d, std::numbers::log2e_v<hn::TFromD<D>>), hn::Set(d, F::shifter));
  const V n = hn::Sub(shifted, hn::Set(d, F::shifter));
  const auto bits = hn::BitCast(hn::RebindToUnsigned<D>(), shifted);
  return {hn::NegMulAdd(n, hn::Set(d, F::ln2_low), hn::NegMulAdd(n, hn::Set(d, F::ln2_high), x)),
          hn::BitCast(d, hn::ShiftLeft<F::fraction_bits>(bits))};
}

template <class D, class V>
HWY_INLINE V add_bits(D d, V a, V b) {
  const hn::RebindToUnsigned<D> bits;
  return hn::BitCast(d, hn::Add(hn::BitCast(bits, a), hn::BitCast(bits, b)));
}

// A Taylor series that is cut off below a tenth of an ulp.
template <int First, class D, class V>
HWY_INLINE V exp_series(D d, V r) {
  return series<exp_term, First, Facts<hn::TFromD<D>>::is_double ? 13 : 7>(d, r);
}

}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
