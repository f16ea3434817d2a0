// The loops that move lines to and from blocks, and that multiply them by tables.
#include <algorithm>

#include "core/lasting.hpp"
#include "cpu/loops/fft_loops.hpp"
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/fft.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/fft_stages-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

// The numbers in 128 bits, within which every target has a one-cycle shuffle.
template <class T>
constexpr std::size_t side = 16 / sizeof(T);
template <class T>
using Square = std::array<hn::Vec<BlockTag<T>>, side<T>>;

// Swaps the axes of the square in each 128 bits.
template <class T>
HWY_INLINE Square<T> transposed(const Square<T>& rows) {
  const BlockTag<T> d;
  const auto shuffled = [d](const Square<T>& from) HWY_ATTR {
    Square<T> to;
    unrolled<side<T> / 2>([&](std::size_t i) HWY_ATTR {
      to[2 * i] = hn::InterleaveLower(d, from[i], from[i + side<T> / 2]);
      to[2 * i + 1] = hn::InterleaveUpper(d, from[i], from[i + side<T> / 2]);
    });
    return to;
  };
  return side<T> == 2 ? shuffled(rows) : shuffled(shuffled(rows));
}

// Copies between an array and a panel: into the panel if the array is const.
template <class Number>
class Mover {
 public:
  using T = std::remove_const_t<Number>;

  Mover(Number* array, const LineLayout& layout, const LinePanel<T>& panel,
        const std::int32_t* places, T scale)
      : array_(array), layout_(layout), panel_(panel), places_(places), scale_(scale) {}

  HWY_FLATTEN void run() const {
    std::int64_t lines = 0;
    std::int64_t numbers = 0;
    if (layout_.stride == layout_.width()) {
      numbers = layout_.numbers / std::int64_t{side<T>} * std::int64_t{side<T>};
      for (std::int64_t line = 0; line < panel_.lines; line += lanes) move_rows(line, numbers);
    } else if (panel_.first_line % layout_.run + panel_.lines <= layout_.run) {
      lines = panel_.lines / lanes * lanes;
      if (lines > 0) move_columns(lines);
    }
    for (; lines < panel_.lines && numbers < layout_.numbers; ++lines) move_singly(lines, numbers);
  }

 private:
  static constexpr bool gathers = std::is_const_v<Number>;
  static constexpr std::int64_t lanes = block_lanes<T>;
  static constexpr BlockTag<T> d{};

  // Where in a block a line's number lies.
  HWY_INLINE std::int64_t slot(std::int64_t number) const {
    const std::int64_t pair = layout_.fills_pairs ? 1 : 0;
    const std::int64_t entry = gathers ? places_[number >> pair] : number >> pair;
    return (2 * entry + (number & pair)) * lanes;
  }
  HWY_INLINE T* block_of(std::int64_t line) const {
    return panel_.blocks + line / lanes * panel_.block_size;
  }
  HWY_INLINE Number* start_of(std::int64_t line) const {
    return array_ + layout_.start(panel_.first_line + line);
  }
  HWY_INLINE auto scaled(const T* from) const { return hn::Load(d, from) * hn::Set(d, scale_); }

  // One block of lines whose numbers lie side by side.
  void move_rows(std::int64_t line, std::int64_t numbers) const {
    constexpr bool has_halves = lanes > std::int64_t{side<T>};
    const Mover self = *this;  // No store can be taken to change a copy.
    const hn::CappedTag<T, side<T>> piece;
    const auto count = static_cast<std::size_t>(std::min(panel_.lines - line, lanes));
    std::array<Number*, lanes> rows;
    for (std::size_t i = 0; i < rows.size(); ++i) {
      rows[i] = i < count ? start_of(line + static_cast<std::int64_t>(i)) : rows[0];
    }
    T* const block = block_of(line);
    for (std::int64_t at = 0; at < numbers; at += side<T>) {
      const auto in_block = [&](std::size_t i) HWY_ATTR {
        return block + self.slot((at & -std::int64_t{side<T>}) | static_cast<std::int64_t>(i));
      };
      Square<T> square;
      unrolled<side<T>>([&](std::size_t i) HWY_ATTR {
        if constexpr (!gathers) {
          square[i] = self.scaled(in_block(i));
        } else if constexpr (has_halves) {
          square[i] = hn::Combine(d, hn::LoadU(piece, rows[i + side<T>] + at),
                                  hn::LoadU(piece, rows[i] + at));
        } else {
          square[i] = hn::LoadU(d, rows[i] + at);
        }
      });
      square = transposed<T>(square);
      unrolled<side<T>>([&](std::size_t i) HWY_ATTR {
        if constexpr (gathers) {
          hn::Store(square[i], d, in_block(i));
        } else {
          if (i < count) hn::StoreU(hn::ResizeBitCast(piece, square[i]), piece, rows[i] + at);
          if constexpr (has_halves) {
            if (i + side<T> < count) {
              hn::StoreU(hn::UpperHalf(piece, square[i]), piece, rows[i + side<T>] + at);
            }
          }
        }
      });
    }
  }

  // Whole blocks of neighbouring lines. They move together, to use each page that is visited well.
  void move_columns(std::int64_t lines) const {
    const Mover self = *this;
    const std::int64_t width = layout_.width();
    Number* row = start_of(0);
    for (std::int64_t at = 0; at < self.layout_.numbers; at += width, row += self.layout_.stride) {
      T* entry = self.panel_.blocks + self.slot(at);
      for (std::int64_t line = 0; line < lines; line += lanes, entry += self.panel_.block_size) {
        if constexpr (gathers) {
          if (width == 1) {
            hn::Store(hn::LoadU(d, row + line), d, entry);
            continue;
          }
          Entry<T> z;
          hn::LoadInterleaved2(d, row + 2 * line, z.re, z.im);
          z.store(entry, 0);
        } else if (width == 1) {
          hn::StoreU(self.scaled(entry), d, row + line);
        } else {
          hn::StoreInterleaved2(self.scaled(entry), self.scaled(entry + lanes), d, row + 2 * line);
        }
      }
    }
  }

  void move_singly(std::int64_t line, std::int64_t first_number) const {
    T* const lane = block_of(line) + line % lanes;
    Number* const start = start_of(line);
    const std::int64_t pair = layout_.width() - 1;
    for (std::int64_t at = first_number; at < layout_.numbers; ++at) {
      Number& number = start[(at >> pair) * layout_.stride + (at & pair)];
      if constexpr (gathers) {
        lane[slot(at)] = number;
      } else {
        number = lane[slot(at)] * scale_;
      }
    }
  }

  Number* array_;
  LineLayout layout_;
  LinePanel<T> panel_;
  const std::int32_t* places_;
  T scale_;
};

template <class T>
void gather(const LinePanel<T>& panel, const T* array, const LineLayout& layout,
            const std::int32_t* places) {
  Mover<const T>(array, layout, panel, places, 1).run();
}

template <class T>
void scatter(T* array, const LineLayout& layout, const LinePanel<T>& panel, T scale) {
  Mover<T>(array, layout, panel, nullptr, scale).run();
}

HWY_INLINE std::int64_t place_of(const std::int32_t* places, std::int64_t k) {
  return places != nullptr ? places[k] : k;
}

template <class T>
void multiply(T* out, const std::int32_t* places, const T* in, const std::complex<T>* factors,
              std::int64_t length) {
  for (std::int64_t k = 0; k < length; ++k) {
    (Entry<T>::load(in, k) * Entry<T>::all(factors[k])).store(out, place_of(places, k));
  }
}

template <class T>
void twist(T* block, const std::complex<T>* factors, const T* lane_factors, std::int64_t length,
           T sign) {
  for (std::int64_t k = 1; k < length; ++k) {
    const Entry<T> factor = Entry<T>::load(lane_factors, k) * Entry<T>::all(factors[k]);
    (Entry<T>::load(block, k) * factor.with_sign(sign)).store(block, k);
  }
}

template <class T>
void hartley(T* block, const std::int32_t* places, std::int64_t length) {
  const auto zero = hn::Zero(BlockTag<T>());
  hn::Store(zero, BlockTag<T>(), block + block_lanes<T>);
  for (std::int64_t k = 1; 2 * k < length; ++k) {
    const Entry<T> z = Entry<T>::load(block, place_of(places, k));
    Entry<T>{z.re - z.im, zero}.store(block, place_of(places, k));
    Entry<T>{z.re + z.im, zero}.store(block, place_of(places, length - k));
  }
}

template <class E>
HWY_INLINE void mirror_pair(E& low, E& high, const E& factor) {
  const E sum{low.re + high.re, low.im - high.im};
  const E turned = E{low.re - high.re, low.im + high.im} * factor;
  low = sum + turned;
  high = {sum.re - turned.re, turned.im - sum.im};
}

template <class T>
void mirror(T* block, const std::int32_t* places, const std::complex<T>* factors, std::int64_t half,
            T sign) {
  for (std::int64_t k = 0; 2 * k <= half; ++k) {
    const std::int64_t low_place = place_of(places, k);
    const std::int64_t high_place = place_of(places, half - k);
    Entry<T> low = Entry<T>::load(block, low_place);
    Entry<T> high = Entry<T>::load(block, high_place);
    mirror_pair(low, high, Entry<T>::all(factors[k]).with_sign(sign));
    low.store(block, low_place);
    high.store(block, high_place);
  }
}

template <class D, class T>
HWY_INLINE Entry<T, D> load_run(D d, const std::complex<T>* from) {
  Entry<T, D> z;
  hn::LoadInterleaved2(d, reinterpret_cast<const T*>(from), z.re, z.im);
  return z;
}

template <class D, class T>
HWY_INLINE void store_run(const Entry<T, D>& z, std::complex<T>* to) {
  hn::StoreInterleaved2(z.re, z.im, D(), reinterpret_cast<T*>(to));
}

// Gives `step` a tag and a position: whole vectors while they end by `limit`, and then single
// lanes.
template <class T, class Step>
HWY_INLINE void along_line(std::int64_t k, std::int64_t end, std::int64_t limit, const Step& step) {
  for (; k + block_lanes<T> <= limit; k += block_lanes<T>) step(BlockTag<T>(), k);
  for (; k < end; ++k) step(hn::CappedTag<T, 1>(), k);
}

template <class T>
HWY_FLATTEN void multiply_line(std::complex<T>* out, const std::complex<T>* in,
                               const std::complex<T>* factors, std::int64_t begin, std::int64_t end,
                               T sign) {
  along_line<T>(begin, end, end, [=](auto d, std::int64_t k) HWY_ATTR {
    store_run(load_run(d, in + k) * load_run(d, factors + k).with_sign(sign), out + k);
  });
}

template <class T>
HWY_FLATTEN void mirror_line(std::complex<T>* out, const std::complex<T>* in,
                             const std::complex<T>* factors, std::int64_t half, std::int64_t begin,
                             std::int64_t end, T sign) {
  along_line<T>(begin, end, std::min(end, half / 2), [=]<class D>(D d, std::int64_t k) HWY_ATTR {
    const auto reversed = [d](const Entry<T, D>& z) HWY_ATTR {
      return Entry<T, D>{hn::Reverse(d, z.re), hn::Reverse(d, z.im)};
    };
    const std::int64_t other = half - k + 1 - static_cast<std::int64_t>(hn::MaxLanes(d));
    Entry<T, D> low = load_run(d, in + k);
    Entry<T, D> high = reversed(load_run(d, in + other));
    mirror_pair(low, high, load_run(d, factors + k).with_sign(sign));
    store_run(low, out + k);
    store_run(reversed(high), out + other);
  });
}

template <class T>
constexpr FftLoops<T> loops_for{block_lanes<T>,   gather<T>,     scatter<T>, run_stage<T>,
                                hartley<T>,       multiply<T>,   twist<T>,   mirror<T>,
                                multiply_line<T>, mirror_line<T>};

const FftLoops<float>* single_fft_loops() { return &loops_for<float>; }
const FftLoops<double>* double_fft_loops() { return &loops_for<double>; }

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(single_fft_loops);
HWY_EXPORT(double_fft_loops);

// Plans are laid out for one number of lanes, so the choice is made once.
template <class T>
const FftLoops<T>& fft_loops() {
  if constexpr (std::is_same_v<T, float>) {
    return *lasting([] { return HWY_DYNAMIC_DISPATCH(single_fft_loops)(); });
  } else {
    return *lasting([] { return HWY_DYNAMIC_DISPATCH(double_fft_loops)(); });
  }
}

template const FftLoops<float>& fft_loops();
template const FftLoops<double>& fft_loops();

}  // namespace trine::detail::cpu
#endif
