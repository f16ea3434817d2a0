// The loops of running sums and products.
#include "cpu/loops/routine_loops.hpp"
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/scans.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

template <class D, class V>
HWY_INLINE V multiply_complex(D d, V a, V b) {
  const V straight = hn::Mul(hn::DupEven(a), b);
  const V crossed = hn::Mul(hn::DupOdd(a), hn::Reverse2(d, b));
  return hn::OddEven(hn::Add(straight, crossed), hn::Sub(straight, crossed));
}
TRINE_VECTOR_FUNCTION(MultiplyComplex, multiply_complex(d, a, b));

template <class T, class Combine>
struct Scans {
  static constexpr std::int64_t least_strip = std::is_same_v<Combine, MultiplyComplex> ? 2 : 1;
  // Adding -0 keeps the sign of a zero.
  static constexpr T identity = std::is_same_v<Combine, Add> ? -T{0} : T{1};

  // Hillis and Steele's scan of one vector.
  template <std::int64_t Distance = 1>
  static HWY_INLINE Vector<T> scan_lanes(Vector<T> values) {
    const Tag<T> d;
    if constexpr (Distance >= lanes<T>) {
      return values;
    } else {
      const auto earlier = hn::IfThenElse(hn::FirstN(d, Distance), hn::Set(d, identity),
                                          hn::SlideUpLanes(d, values, Distance));
      return scan_lanes<2 * Distance>(Combine()(d, earlier, values));
    }
  }

  static void scan_line(T* out, const T* in, std::int64_t length) {
    const Tag<T> d;
    auto total = hn::Set(d, identity);
    std::int64_t i = 0;
    for (; i + lanes<T> <= length; i += lanes<T>) {
      const auto local = scan_lanes(hn::LoadU(d, in + i));
      hn::StoreU(Combine()(d, total, local), d, out + i);
      total = Combine()(d, total, hn::BroadcastLane<lanes<T> - 1>(local));
    }
    const hn::CappedTag<T, 1> one;
    for (auto last = hn::ResizeBitCast(one, total); i < length; ++i) {
      last = Combine()(one, last, hn::LoadU(one, in + i));
      hn::StoreU(last, one, out + i);
    }
  }

  // Calls `body` on strips of a few rows, so that the tile passes through the cache once.
  template <class Body>
  static HWY_INLINE void for_each_piece(Tile tile, const Body& body) {
    const std::int64_t run = tile.columns > 4 * lanes<T> ? 4 : 64;
    for (std::int64_t first = 0; first < tile.rows; first += run) {
      for_each_strip<T, least_strip>(tile.columns, [&](auto d, std::int64_t column) HWY_ATTR {
        body(d, column, first, std::min(tile.rows, first + run));
      });
    }
  }

  static void scan(std::byte* to, const std::byte* from, std::int64_t stride, Tile tile) {
    T* out = elements<T>(to);
    const T* in = elements<T>(from);
    if constexpr (least_strip == 1) {
      if (stride == 1) return scan_line(out, in, tile.rows);
    }
    for_each_piece(
        tile, [&](auto d, std::int64_t column, std::int64_t row, std::int64_t end) HWY_ATTR {
          auto total = hn::LoadU(d, row == 0 ? in + column : out + (row - 1) * stride + column);
          if (row == 0) hn::StoreU(total, d, out + row++ * stride + column);
          for (; row < end; ++row) {
            total = Combine()(d, total, hn::LoadU(d, in + row * stride + column));
            hn::StoreU(total, d, out + row * stride + column);
          }
        });
  }

  static void carry(std::byte* to, const std::byte* from, std::int64_t stride, Tile tile) {
    T* out = elements<T>(to);
    const T* totals = elements<T>(from);
    if (stride == 1) {
      for_each_strip<T, least_strip>(
          tile.rows, [out, total = *totals](auto d, std::int64_t i) HWY_ATTR {
            hn::StoreU(Combine()(d, hn::Set(d, total), hn::LoadU(d, out + i)), d, out + i);
          });
      return;
    }
    for_each_piece(tile,
                   [&](auto d, std::int64_t column, std::int64_t row, std::int64_t end) HWY_ATTR {
                     const auto total = hn::LoadU(d, totals + column);
                     for (T* next = out + row * stride + column; row < end; ++row, next += stride) {
                       hn::StoreU(Combine()(d, total, hn::LoadU(d, next)), d, next);
                     }
                   });
  }
};

template <class T, class Combine>
constexpr Scanner scanner_of{Scans<T, Combine>::scan, Scans<T, Combine>::carry};

Scanner scanner(Reduction reduction, scalar::Type type, bool is_complex) {
  const bool sums = reduction == Reduction::sum;
  if (is_complex && !sums) {
    return type == scalar::Type::f32 ? scanner_of<float, MultiplyComplex>
                                     : scanner_of<double, MultiplyComplex>;
  }
  return visit_type(type, [&]<class T>(T) {
    return sums ? scanner_of<Wrapping<T>, Add> : scanner_of<Wrapping<T>, Multiply>;
  });
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(scanner);

Scanner find_scanner(Reduction reduction, scalar::Type type, bool is_complex) {
  return HWY_DYNAMIC_DISPATCH(scanner)(reduction, type, is_complex);
}

}  // namespace trine::detail::cpu
#endif
