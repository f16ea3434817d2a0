// The loops that multiply matrices of integers, and small ones of floats.
#include <array>

#include "cpu/loops/routine_loops.hpp"
#include "cpu/loops/targets.hpp"
#include "cpu/scratch.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/products.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T>
struct Matrix {
  explicit Matrix(const Window& window)
      : data(elements<T>(window.address)), down(window.row_stride), across(window.column_stride) {}
  T* at(std::int64_t row, std::int64_t column) const { return data + row * down + column * across; }

  T* data;
  std::int64_t down;
  std::int64_t across;
};

// Each row of the result as a sum of rows of b, with nothing packed. Wide rows are taken a few at a
// time, which a prefetcher can follow.
template <class T>
void multiply_by_rows(const Product& product) {
  const Matrix<T> out(product.out);
  const Matrix<T> a(product.a);
  const Matrix<T> b(product.b);
  const std::int64_t run = product.n > 4 * lanes<T> ? 8 : product.k;
  for (std::int64_t first = 0; first < product.k; first += run) {
    const std::int64_t last = std::min(product.k, first + run);
    const bool onto = product.onto || first > 0;
    const auto strip = [&](auto d, std::int64_t column) HWY_ATTR {
      for (std::int64_t row = 0; row < product.m; ++row) {
        auto total = onto ? hn::LoadU(d, out.at(row, column)) : hn::Zero(d);
        for (std::int64_t i = first; i < last; ++i) {
          total = hn::MulAdd(hn::Set(d, *a.at(row, i)), hn::LoadU(d, b.at(i, column)), total);
        }
        hn::StoreU(total, d, out.at(row, column));
      }
    };
    if (b.across == 1) {
      for_each_strip<T>(product.n, strip);
    } else {
      for_each_strip<T, 1, 1>(product.n, strip);
    }
  }
}

// For operands that are both contiguous along k.
template <class T>
void multiply_by_dots(const Product& product) {
  const Tag<T> d;
  const Matrix<T> out(product.out);
  const std::int64_t whole = product.k & -lanes<T>;
  for (std::int64_t row = 0; row < product.m; ++row) {
    const T* a = Matrix<T>(product.a).at(row, 0);
    for (std::int64_t column = 0; column < product.n; ++column) {
      const T* b = Matrix<T>(product.b).at(0, column);
      auto totals = hn::Zero(d);
      for (std::int64_t i = 0; i < whole; i += lanes<T>) {
        totals = hn::MulAdd(hn::LoadU(d, a + i), hn::LoadU(d, b + i), totals);
      }
      T total = hn::ReduceSum(d, totals);
      for (std::int64_t i = whole; i < product.k; ++i) total += a[i] * b[i];
      *out.at(row, column) = product.onto ? *out.at(row, column) + total : total;
    }
  }
}

// Goto and van de Geijn's scheme: a block of b is packed into panels that stay in the L2 cache, and
// each panel meets four rows of a in registers.
template <class T>
class BlockedProduct {
 public:
  static void run(const Product& product) {
    Scratch scratch;
    T* panels = scratch.take<T>(
        std::min(product.k, depth) * (std::min(round_up(product.n, width), breadth) + 1) + granule);
    for (std::int64_t column = 0; column < product.n; column += breadth) {
      for (std::int64_t i = 0; i < product.k; i += depth) {
        Product block = product;
        block.out.address = reinterpret_cast<std::byte*>(Matrix<T>(product.out).at(0, column));
        block.a.address = reinterpret_cast<std::byte*>(Matrix<T>(product.a).at(0, i));
        block.b.address = reinterpret_cast<std::byte*>(Matrix<T>(product.b).at(i, column));
        block.n = std::min(breadth, product.n - column);
        block.k = std::min(depth, product.k - i);
        block.onto = product.onto || i > 0;
        pack(panels, block);
        for (std::int64_t row = 0; row < block.m; row += height) {
          for (std::int64_t j = 0; j < block.n; j += width)
            multiply(block, panels + j * block.k, row, j);
        }
      }
    }
  }

 private:
  static constexpr std::int64_t height = 4;
  static constexpr std::int64_t width = 2 * lanes<T>;
  static constexpr std::int64_t depth = 256;
  static constexpr std::int64_t breadth = 512 / sizeof(T);

  static void pack(T* to, const Product& block) {
    const Matrix<T> b(block.b);
    for (std::int64_t first = 0; first < block.n; first += width) {
      const std::int64_t columns = std::min(width, block.n - first);
      for (std::int64_t i = 0; i < block.k; ++i, to += width) {
        if (b.across == 1 && columns == width) {
          hwy::CopyBytes<width * sizeof(T)>(b.at(i, first), to);
        } else {
          for (std::int64_t j = 0; j < width; ++j) to[j] = j < columns ? *b.at(i, first + j) : 0;
        }
      }
    }
  }

  static HWY_INLINE void add(const T* factor, const T* panel, Vector<T>& left, Vector<T>& right) {
    const Tag<T> d;
    left = hn::MulAdd(hn::Set(d, *factor), hn::LoadU(d, panel), left);
    right = hn::MulAdd(hn::Set(d, *factor), hn::LoadU(d, panel + lanes<T>), right);
  }

  static void multiply(const Product& block, const T* panel, std::int64_t row,
                       std::int64_t column) {
    const Tag<T> d;
    const Matrix<T> a(block.a);
    const std::int64_t rows = std::min(height, block.m - row);
    std::array<const T*, height> factors{};
    std::array<Vector<T>, 2 * height> totals;
#pragma GCC unroll 4
    for (std::int64_t r = 0; r < height; ++r) {
      factors[r] = a.at(row + std::min(r, rows - 1), 0);
      totals[2 * r] = totals[2 * r + 1] = hn::Zero(d);
    }
    for (std::int64_t i = 0; i < block.k; ++i, panel += width) {
#pragma GCC unroll 4
      for (std::int64_t r = 0; r < height; ++r)
        add(factors[r] + i * a.across, panel, totals[2 * r], totals[2 * r + 1]);
    }
    std::array<T, height * width> results;
#pragma GCC unroll 8
    for (std::int64_t i = 0; i < 2 * height; ++i) hn::StoreU(totals[i], d, &results[i * lanes<T>]);
    for (std::int64_t r = 0; r < rows; ++r) {
      T* out = Matrix<T>(block.out).at(row + r, column);
      for_each_strip<T>(std::min(width, block.n - column), [&](auto strip,
                                                               std::int64_t j) HWY_ATTR {
        const auto total = hn::LoadU(strip, &results[r * width + j]);
        hn::StoreU(block.onto ? hn::Add(hn::LoadU(strip, out + j), total) : total, strip, out + j);
      });
    }
  }
};

template <class T>
void multiply(const Product& product) {
  const auto& [out, a, b, m, n, k, onto] = product;
  const bool is_thin = m < 4 || n < 4;
  if (is_thin && k >= lanes<T> && a.column_stride == 1 && b.row_stride == 1) {
    multiply_by_dots<T>(product);
  } else if (n == 1 && a.row_stride == 1 && out.row_stride == 1) {
    multiply_by_rows<T>(
        {out, {b.address, 0, b.row_stride}, {a.address, a.column_stride, 1}, 1, m, k, onto});
  } else if (std::is_floating_point_v<T> || is_thin || m * n * k <= 2048) {
    multiply_by_rows<T>(product);
  } else if constexpr (std::is_integral_v<T>) {
    BlockedProduct<T>::run(product);
  }
}

Multiplier multiplier(scalar::Type type) {
  return visit_type(type, []<class T>(T) -> Multiplier { return multiply<Wrapping<T>>; });
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(multiplier);

Multiplier find_multiplier(scalar::Type type) { return HWY_DYNAMIC_DISPATCH(multiplier)(type); }

}  // namespace trine::detail::cpu
#endif
