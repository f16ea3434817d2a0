// The loops of product_bands.hpp, in any algebra. Highway includes it once for each target.
#if defined(TRINE_CPU_BLOCKED_PRODUCT_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef TRINE_CPU_BLOCKED_PRODUCT_TOGGLE
#undef TRINE_CPU_BLOCKED_PRODUCT_TOGGLE
#else
#define TRINE_CPU_BLOCKED_PRODUCT_TOGGLE
#endif

#include <hwy/cache_control.h>

#include <array>

#include "cpu/loops/lanes-inl.hpp"
#include "cpu/loops/product_bands.hpp"
#include "cpu/scratch.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {

template <class T>
struct Matrix {
  explicit Matrix(const Window& window)
      : data(elements<T>(window.address)), down(window.row_stride), across(window.column_stride) {}
  T* at(std::int64_t row, std::int64_t column) const { return data + row * down + column * across; }

  T* data;
  std::int64_t down;
  std::int64_t across;
};

/// Packs a matrix into panels of `Width` columns, each row-major. Zeros make the last up to a
/// multiple of `Unit` columns. T stands for any type of its size.
template <class T, std::int64_t Width, std::int64_t Unit>
class PanelPacker {
 public:
  static void pack(std::byte* panels, const Window& window, Tile tile) {
    T* to = elements<T>(panels);
    const Matrix<T> from(window);
    // Rows are taken a few at a time, which a prefetcher can follow.
    const std::int64_t run = from.across == 1 ? 16 : tile.rows;
    for (std::int64_t row = 0; row < tile.rows; row += run) {
      const std::int64_t rows = std::min(run, tile.rows - row);
      for (std::int64_t first = 0; first < tile.columns; first += Width) {
        const std::int64_t columns = std::min(Width, tile.columns - first);
        const std::int64_t pitch = round_up(columns, Unit);
        T* panel = to + first * tile.rows + row * pitch;
        for (std::int64_t j = 0; j < pitch; j += step) {
          pack_strip(panel + j, pitch, from, row, first + j, {rows, std::min(step, columns - j)});
        }
      }
    }
  }

 private:
  static constexpr std::int64_t step = std::min(Width, lanes<T>);
  static constexpr auto side = static_cast<std::int64_t>(16 / sizeof(T));
  using D = hn::CappedTag<T, step>;

  static HWY_INLINE void pack_strip(T* to, std::int64_t pitch, const Matrix<T>& from,
                                    std::int64_t row, std::int64_t column, Tile tile) {
    std::int64_t i = 0;
    if (tile.columns == step && from.across == 1) {
      for (; i < tile.rows; ++i)
        hn::StoreU(hn::LoadU(D(), from.at(row + i, column)), D(), to + i * pitch);
    } else if (tile.columns == step && from.down == 1) {
      for (; i + side <= tile.rows; i += side)
        transpose_squares(to + i * pitch, pitch, from.at(row + i, column), from.across);
    }
    for (; i < tile.rows; ++i) {
      hn::StoreU(hn::Zero(D()), D(), to + i * pitch);
      for (std::int64_t j = 0; j < tile.columns; ++j)
        hwy::CopyBytes<sizeof(T)>(from.at(row + i, column + j), to + i * pitch + j);
    }
  }

  // A vector whose successive 128-bit blocks are from every side-th column.
  template <class Part>
  static HWY_INLINE hn::Vec<Part> load_blocks(Part d, const T* from, std::int64_t stride) {
    if constexpr (hn::MaxLanes(Part()) == side) {
      return hn::LoadU(d, from);
    } else {
      const hn::Half<Part> half;
      return hn::Combine(d, load_blocks(half, from + hn::MaxLanes(half) * stride, stride),
                         load_blocks(half, from, stride));
    }
  }

  // Shuffles within 128 bits are quick on every target, and turn all of a vector's squares at once.
  static HWY_INLINE void transpose_squares(T* to, std::int64_t pitch, const T* from,
                                           std::int64_t stride) {
    const D d;
    const auto store_zipped = [&](std::int64_t row, auto a, auto b) HWY_ATTR {
      hn::StoreU(hn::InterleaveLower(d, a, b), d, to + row * pitch);
      hn::StoreU(hn::InterleaveUpper(d, a, b), d, to + (row + 1) * pitch);
    };
    const auto first = load_blocks(d, from, stride);
    const auto second = load_blocks(d, from + stride, stride);
    if constexpr (side == 2) {
      store_zipped(0, first, second);
    } else {
      const auto third = load_blocks(d, from + 2 * stride, stride);
      const auto fourth = load_blocks(d, from + 3 * stride, stride);
      store_zipped(0, hn::InterleaveLower(d, first, third), hn::InterleaveLower(d, second, fourth));
      store_zipped(2, hn::InterleaveUpper(d, first, third), hn::InterleaveUpper(d, second, fourth));
    }
  }
};

/// `Algebra` has identity(d), merge(a, b) and add_term(total, a, b) on vectors. If it also
/// has_every_width<T>, a panel is three vectors wide and the last is as narrow as it can be.
template <class T, class Algebra>
class BlockedProduct {
 public:
  static void run(const Product& product) {
    static constexpr BandLoops loops{sizeof(T),
                                     {height, width},
                                     PanelPacker<Bits, width, unit>::pack,
                                     PanelPacker<Bits, height, height>::pack,
                                     multiply_band};
    multiply_by_bands(product, loops);
  }

 private:
  using Bits = hwy::MakeUnsigned<T>;
  static constexpr bool has_every_width = Algebra::template has_every_width<T>;
  static constexpr std::int64_t height = HWY_REGISTERS >= 32 ? 8 : 4;
  static constexpr std::int64_t widest = has_every_width ? 3 : 2;
  static constexpr std::int64_t width = widest * lanes<T>;
  static constexpr std::int64_t unit = has_every_width ? lanes<T> : width;

  static void multiply_band(const Product& band, const std::byte* panels, std::byte* slivers,
                            Lookahead& lookahead) {
    Product tile = band;
    for (std::int64_t row = 0; row < band.m; row += height) {
      tile.m = std::min(height, band.m - row);
      tile.a = slivers == nullptr ? band.a.moved(row, 0, sizeof(T))
                                  : Window{slivers + row * band.k * sizeof(T), 1, height};
      for (std::int64_t column = 0; column < band.n; column += width) {
        tile.n = std::min(width, band.n - column);
        tile.out = band.out.moved(row, column, sizeof(T));
        multiply_narrowest<widest>(tile, elements<T>(panels) + column * band.k, lookahead);
      }
    }
  }

  template <std::int64_t Vectors>
  static HWY_INLINE void multiply_narrowest(const Product& tile, const T* panel,
                                            Lookahead& lookahead) {
    if constexpr (has_every_width && Vectors > 1) {
      if (tile.n <= (Vectors - 1) * lanes<T>)
        return multiply_narrowest<Vectors - 1>(tile, panel, lookahead);
    }
    multiply_tile<Vectors>(tile, panel, lookahead);
  }

  template <std::int64_t Vectors>
  static HWY_INLINE void add_terms(std::array<Vector<T>, height * Vectors>& totals,
                                   const std::array<const T*, height>& factors, std::int64_t along,
                                   const T* panel) {
    const Tag<T> d;
    std::array<Vector<T>, Vectors> terms;
#pragma GCC unroll 3
    for (std::int64_t v = 0; v < Vectors; ++v) {
      terms[v] = hn::Load(d, panel + v * lanes<T>);
      if constexpr (sizeof(Vector<T>) == cache_line) hwy::Prefetch(panel + (v + 24) * lanes<T>);
    }
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < height * Vectors; ++i) {
      totals[i] =
          Algebra::add_term(totals[i], hn::Set(d, factors[i / Vectors][along]), terms[i % Vectors]);
    }
  }

  template <std::int64_t Vectors>
  static HWY_NOINLINE void multiply_tile(const Product& tile, const T* panel,
                                         Lookahead& lookahead) {
    const Tag<T> d;
    const Matrix<T> a(tile.a);
    const Matrix<T> out(tile.out);
    std::array<const T*, height> factors{};
    std::array<Vector<T>, height * Vectors> totals;
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < height * Vectors; ++i) {
      const std::int64_t row = std::min(i / Vectors, tile.m - 1);
      factors[i / Vectors] = a.at(row, 0);
      totals[i] = Algebra::identity(d);
      hwy::Prefetch(out.data + row * out.down + i % Vectors * lanes<T>);
    }
    std::int64_t along = 0;
    const T* const end = panel + tile.k * Vectors * lanes<T>;
    do {
      lookahead.step();
      const T* const pause = std::min(end, panel + Lookahead::period(height) * Vectors * lanes<T>);
#pragma GCC unroll 4
      do {
        add_terms<Vectors>(totals, factors, along, panel);
        panel += Vectors * lanes<T>;
        along += a.across;
      } while (panel != pause);
    } while (panel != end);
    if (has_every_width && tile.m == height && tile.n == Vectors * lanes<T>) {
      const bool onto = tile.onto;
#pragma GCC unroll 24
      for (std::int64_t i = 0; i < height * Vectors; ++i)
        deliver(d, totals[i], out.data + i / Vectors * out.down + i % Vectors * lanes<T>, onto);
      return;
    }
    std::array<T, height * Vectors * lanes<T>> results;
#pragma GCC unroll 24
    for (std::int64_t i = 0; i < height * Vectors; ++i)
      hn::StoreU(totals[i], d, &results[i * lanes<T>]);
    deliver_part(tile, results.data(), Vectors * lanes<T>);
  }

  static HWY_NOINLINE void deliver_part(const Product& tile, const T* results, std::int64_t pitch) {
    for (std::int64_t row = 0; row < tile.m; ++row) {
      T* out = Matrix<T>(tile.out).at(row, 0);
      for_each_strip<T>(tile.n, [&](auto d, std::int64_t j) HWY_ATTR {
        deliver(d, hn::LoadU(d, results + row * pitch + j), out + j, tile.onto);
      });
    }
  }

  template <class D>
  static HWY_INLINE void deliver(D d, hn::Vec<D> total, T* out, bool onto) {
    hn::StoreU(onto ? Algebra::merge(hn::LoadU(d, out), total) : total, d, out);
  }
};

}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
