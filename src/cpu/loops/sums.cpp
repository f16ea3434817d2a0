// Weighted sums. The weights stay in vector registers, and all the terms are read side by side.
#include <utility>

#include "cpu/loops/sum_loops.hpp"
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/sums.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

// A product, unlike a negation, leaves a NaN's sign as it is.
template <class T>
HWY_INLINE Vector<T> spread_weight(const WeightedSum::Weight& weight) {
  const T sign = weight.sign;
  return hn::Set(Tag<T>(), weight.number != nullptr ? *elements<T>(weight.number) * sign : sign);
}

template <class T, bool IsPlain, std::size_t Inner, std::size_t... Each>
void add_terms(std::byte* result, const WeightedSum& sum, const Rows& rows) {
  const Tag<T> d;
  const std::array weights{spread_weight<T>(sum.weights[Each])...};
  const auto scale = spread_weight<T>(sum.scale);
  // The terms share one index, so one that repeats steps back after each granule.
  const std::array back{(1 - sum.terms[Each].varies) * granule...};
  const bool all_vary = (back[Each] | ...) == 0;
  const Fetch* fetch = rows.fetches.next;
  for (std::int64_t row = 0; row < rows.count; ++row, result += rows.bytes) {
    std::array from{elements<T>(sum.terms[Each].data + row * sum.terms[Each].row_bytes)...};
    std::int64_t i = 0;
    const auto term = [&](std::size_t k) HWY_ATTR {
      const auto value = hn::LoadU(d, from[k] + i);
      return IsPlain && k + 1 < Inner ? value : hn::Mul(weights[k], value);
    };
    do {
      std::int64_t end = rows.length;
      if (fetch != rows.fetches.end) {
        fetch++->issue();
        end = std::min(i + rows.fetches.interval, end);
      }
      do {
#pragma GCC unroll 2
        for (std::int64_t done = 0; done < granule; done += lanes<T>, i += lanes<T>) {
          auto inner = term(0);
          ((inner = Each > 0 && Each < Inner ? hn::Add(inner, term(Each)) : inner), ...);
          auto outer = term(Inner);
          if constexpr (sizeof...(Each) == Inner + 2) outer = hn::Add(outer, term(Inner + 1));
          hn::StoreU(hn::Add(hn::Mul(inner, scale), outer), d, elements<T>(result) + i);
        }
        if (HWY_UNLIKELY(!all_vary)) ((from[Each] -= back[Each]), ...);
      } while (i != end);
    } while (i != rows.length);
  }
}

template <class T, std::size_t... Each>
SumLoop sum_of(SumShape shape, std::index_sequence<Each...> /*inner terms*/) {
  constexpr std::size_t inner = sizeof...(Each);
  if constexpr (inner < WeightedSum::most_inner) {
    if (shape.inner > inner) return sum_of<T>(shape, std::make_index_sequence<inner + 1>());
  }
  // To save compile time, x86's baseline has the general loops alone.
  if constexpr (HWY_TARGET != HWY_SSE2) {
    if (shape.is_plain && shape.outer == 1) return add_terms<T, true, inner, Each..., inner>;
    if (shape.is_plain) return add_terms<T, true, inner, Each..., inner, inner + 1>;
  }
  if (shape.outer == 1) return add_terms<T, false, inner, Each..., inner>;
  return nullptr;
}

SumLoop sum_loop(SumShape shape, bool is_double) {
  const std::make_index_sequence<WeightedSum::least_inner> fewest;
  return is_double ? sum_of<double>(shape, fewest) : sum_of<float>(shape, fewest);
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(sum_loop);

SumLoop find_sum(SumShape shape, scalar::Type type) {
  return HWY_DYNAMIC_DISPATCH(sum_loop)(shape, type == scalar::Type::f64);
}

}  // namespace trine::detail::cpu
#endif
