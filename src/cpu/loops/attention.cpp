#include <array>
#include <limits>

#include "cpu/loops/attention_loops.hpp"
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/attention.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/series-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

// The columns of a panel product that registers hold at once, for all its rows.
template <class T, std::int64_t Vectors>
HWY_NOINLINE void multiply_columns(const Panel& out, const Window& a, const Panel& b,
                                   const T* decays, std::int64_t column) {
  constexpr std::int64_t height = HWY_REGISTERS >= 32 || Vectors == 1 ? 8 : 4;
  const Tag<T> d;
  const std::int64_t pitch = out.pitch();
  const std::int64_t across = a.column_stride;
  const T* const end = elements<T>(b.data) + column + b.rows * pitch;
  for (std::int64_t first = 0; first < out.rows; first += height) {
    const std::int64_t rows = std::min(height, out.rows - first);
    std::array<const T*, height> factors{};
    std::array<Vector<T>, height * Vectors> totals;
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < height * Vectors; ++i) {
      const std::int64_t row = first + std::min(i / Vectors, rows - 1);
      factors[i / Vectors] = elements<T>(a.address) + row * a.row_stride;
      totals[i] = hn::Zero(d);
    }
    const T* terms = elements<T>(b.data) + column;
    std::int64_t along = 0;
    do {
#pragma GCC unroll 24
      for (std::int64_t i = 0; i < height * Vectors; ++i) {
        totals[i] = hn::MulAdd(hn::Set(d, factors[i / Vectors][along]),
                               hn::Load(d, terms + i % Vectors * lanes<T>), totals[i]);
      }
      along += across;
      terms += pitch;
    } while (terms != end);
    T* const corner = elements<T>(out.data) + first * pitch + column;
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < height * Vectors; ++i) {
      if (i / Vectors >= rows) break;
      const std::int64_t lane = i % Vectors * lanes<T>;
      T* const to = corner + i / Vectors * pitch + lane;
      if (decays != nullptr)
        totals[i] = hn::MulAdd(hn::Load(d, to), hn::Load(d, decays + column + lane), totals[i]);
      hn::Store(totals[i], d, to);
    }
  }
}

template <class T>
void multiply(const Panel& out, const Window& a, const Panel& b, const std::byte* decays) {
  for (std::int64_t column = 0; column < out.queries;) {
    const std::int64_t left = ceil_divide(out.queries - column, lanes<T>);
    const std::int64_t vectors = left == 4 ? 2 : std::min<std::int64_t>(left, 3);
    constexpr std::array loops{multiply_columns<T, 1>, multiply_columns<T, 2>,
                               multiply_columns<T, 3>};
    loops[vectors - 1](out, a, b, elements<T>(decays), column);
    column += vectors * lanes<T>;
  }
}

template <class T>
constexpr T hidden = -std::numeric_limits<T>::infinity();

template <class T>
void start(const RunningSoftmax& softmax, std::int64_t pitch) {
  std::fill_n(elements<T>(softmax.tops), pitch, hidden<T>);
  std::fill_n(elements<T>(softmax.bases), pitch, hidden<T>);
  std::fill_n(elements<T>(softmax.totals), pitch, T{0});
}

// The top may miss a NaN. Its weight does not.
template <class T, bool IsMasked>
void score_columns(const Panel& dots, const Scoring scoring, T* tops) {
  const Tag<T> d;
  const hn::Rebind<Boolean, Tag<T>> booleans;
  const auto scale = hn::Set(d, static_cast<T>(scoring.scale));
  const auto [data, rows, queries] = dots;
  const std::int64_t pitch = dots.pitch();
  for (std::int64_t column = 0; column < queries; column += lanes<T>) {
    auto top = hn::Load(d, tops + column);
#pragma GCC unroll 2
    for (std::int64_t row = 0; row < rows; ++row) {
      const std::int64_t at = row * pitch + column;
      auto score = hn::Mul(hn::Load(d, elements<T>(data) + at), scale);
      if constexpr (IsMasked) {
        if (scoring.addends != nullptr)
          score = hn::Add(score, hn::Load(d, elements<T>(scoring.addends) + at));
        if (scoring.visible != nullptr) {
          const auto flags = hn::Load(booleans, elements<Boolean>(scoring.visible) + at);
          if constexpr (sizeof(T) == sizeof(Boolean)) {
            score = hn::IfNegativeThenElse(hn::BitCast(d, flags), score, hn::Set(d, hidden<T>));
          } else {
            score = hn::IfNegativeThenElse(hn::PromoteTo(d, flags), score, hn::Set(d, hidden<T>));
          }
        }
        if (const std::int64_t blind = row - column - scoring.lead; blind > 0) {
          const auto count = static_cast<std::size_t>(std::min(blind, lanes<T>));
          score = hn::IfThenElse(hn::FirstN(d, count), hn::Set(d, hidden<T>), score);
        }
      }
      hn::Store(score, d, elements<T>(data) + at);
      top = hn::Max(top, score);
    }
    hn::Store(top, d, tops + column);
  }
}

template <class T>
void score(const Panel& dots, const Scoring& scoring, const RunningSoftmax& softmax) {
  const bool is_masked =
      scoring.addends != nullptr || scoring.visible != nullptr || scoring.lead < dots.rows - 1;
  (is_masked ? score_columns<T, true> : score_columns<T, false>)(dots, scoring,
                                                                 elements<T>(softmax.tops));
}

// exp of what is not positive, within 1.5 ulp.
template <class D, class V>
HWY_INLINE V weight_of(D d, V x) {
  const auto vanishes = hn::Lt(x, hn::Set(d, Facts<hn::TFromD<D>>::is_double ? -708 : -87));
  const auto [r, n_bits] = reduce_by_ln2(d, hn::IfThenZeroElse(vanishes, x));
  // Unlike a sum of bits, a product keeps every NaN.
  const V power = add_bits(d, hn::Set(d, 1), n_bits);
  return hn::IfThenZeroElse(vanishes, hn::Mul(exp_series<0>(d, r), power));
}

template <class T>
void weigh(const Panel& scores, const RunningSoftmax& softmax) {
  const Tag<T> d;
  const auto [data, rows, queries] = scores;
  const std::int64_t pitch = scores.pitch();
  for (std::int64_t column = 0; column < queries; column += lanes<T>) {
    const auto part = [&](std::byte* row) { return elements<T>(row) + column; };
    const auto top = hn::Load(d, part(softmax.tops));
    const auto base = hn::IfThenZeroElse(hn::Eq(top, hn::Set(d, hidden<T>)), top);
    auto total = hn::Zero(d);
    for (std::int64_t row = 0; row < rows; ++row) {
      T* const at = part(data) + row * pitch;
      const auto weight = weight_of(d, hn::Sub(hn::Load(d, at), base));
      hn::Store(weight, d, at);
      total = hn::Add(total, weight);
    }
    const auto decay = weight_of(d, hn::Sub(hn::Load(d, part(softmax.bases)), base));
    hn::Store(hn::MulAdd(hn::Load(d, part(softmax.totals)), decay, total), d, part(softmax.totals));
    hn::Store(decay, d, part(softmax.decays));
    hn::Store(top, d, part(softmax.bases));
  }
}

template <class T>
void normalize(const Panel& panel, const RunningSoftmax& softmax) {
  const Tag<T> d;
  const auto [data, rows, queries] = panel;
  const std::int64_t pitch = panel.pitch();
  for (std::int64_t column = 0; column < queries; column += lanes<T>) {
    const auto one = hn::Set(d, 1);
    const auto total = hn::Load(d, elements<T>(softmax.totals) + column);
    const auto gain = hn::Div(one, hn::IfThenElse(hn::Eq(total, hn::Zero(d)), one, total));
    for (std::int64_t row = 0; row < rows; ++row) {
      T* const at = elements<T>(data) + row * pitch + column;
      hn::Store(hn::Mul(hn::Load(d, at), gain), d, at);
    }
  }
}

template <class T>
void pull_back(const Panel& gradient, const Panel& weights, const std::byte* means, double scale) {
  const Tag<T> d;
  const auto [data, rows, queries] = gradient;
  const std::int64_t pitch = gradient.pitch();
  const T* const shares = elements<T>(weights.data);
  const auto gain = hn::Set(d, static_cast<T>(scale));
  for (std::int64_t column = 0; column < queries; column += lanes<T>) {
    const auto mean = hn::Load(d, elements<T>(means) + column);
    for (std::int64_t at = column; at < rows * pitch; at += pitch) {
      const auto excess = hn::Sub(hn::Load(d, elements<T>(data) + at), mean);
      hn::Store(hn::Mul(hn::Mul(hn::Load(d, shares + at), excess), gain), d,
                elements<T>(data) + at);
    }
  }
}

template <class T>
constexpr AttentionLoops loops_of{multiply<T>, start<T>,     score<T>,
                                  weigh<T>,    normalize<T>, pull_back<T>};

AttentionLoops attention_loops(bool is_double) {
  return is_double ? loops_of<double> : loops_of<float>;
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(attention_loops);

AttentionLoops find_attention_loops(DType dtype) {
  return HWY_DYNAMIC_DISPATCH(attention_loops)(dtype == float64);
}

}  // namespace trine::detail::cpu
#endif
