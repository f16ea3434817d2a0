// Turning records into one row for each field, and back. Highway includes it once for each target.
#if defined(TRINE_CPU_TRANSPOSES_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef TRINE_CPU_TRANSPOSES_TOGGLE
#undef TRINE_CPU_TRANSPOSES_TOGGLE
#else
#define TRINE_CPU_TRANSPOSES_TOGGLE
#endif

#include <array>
#include <cstdlib>
#include <cstring>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {

/// Two ways to find the start of a row.
template <class T>
struct SpacedRows {
  T* first;
  std::int64_t stride;
  HWY_INLINE T* operator[](std::int64_t row) const { return first + row * stride; }
};
template <class T, class Byte>
struct ListedRows {
  Byte* const* starts;
  HWY_INLINE T* operator[](std::int64_t row) const { return reinterpret_cast<T*>(starts[row]); }
};

/// Within 128 bits every target has a one-cycle shuffle.
template <class T>
inline constexpr auto square_side = static_cast<std::int64_t>(16 / sizeof(T));

/// Swaps the axes of a square: each round of perfect shuffles moves one bit of the row number into
/// the column number. Two squares lie side by side in the result.
template <class T, std::int64_t Squares = 1, class To, class From>
HWY_INLINE void transpose_square(const To& to, const From& from) {
  const hn::CappedTag<T, Squares * square_side<T>> d;
  const auto row = [&](std::int64_t index) HWY_ATTR {
    const hn::CappedTag<T, square_side<T>> block;
    if constexpr (Squares == 1) {
      return hn::LoadU(block, from(index));
    } else {
      return hn::Combine(d, hn::LoadU(block, from(index + square_side<T>)),
                         hn::LoadU(block, from(index)));
    }
  };
  if constexpr (square_side<T> == 4) {
    const auto a = hn::InterleaveLower(d, row(0), row(2));
    const auto b = hn::InterleaveUpper(d, row(0), row(2));
    const auto c = hn::InterleaveLower(d, row(1), row(3));
    const auto e = hn::InterleaveUpper(d, row(1), row(3));
    hn::StoreU(hn::InterleaveLower(d, a, c), d, to(0));
    hn::StoreU(hn::InterleaveUpper(d, a, c), d, to(1));
    hn::StoreU(hn::InterleaveLower(d, b, e), d, to(2));
    hn::StoreU(hn::InterleaveUpper(d, b, e), d, to(3));
  } else {
    const auto a = row(0);
    const auto b = row(1);
    hn::StoreU(hn::InterleaveLower(d, a, b), d, to(0));
    hn::StoreU(hn::InterleaveUpper(d, a, b), d, to(1));
  }
}

/// The last squares overlap their neighbours.
template <class T, std::int64_t Squares, class To, class From>
HWY_INLINE void transpose_by_squares(const To to, const From from, Tile tile) {
  constexpr std::int64_t side = square_side<T>;
  for (std::int64_t next_column = 0; next_column < tile.columns; next_column += Squares * side) {
    const std::int64_t column = std::min(next_column, tile.columns - Squares * side);
    for (std::int64_t next_row = 0; next_row < tile.rows; next_row += side) {
      const std::int64_t row = std::min(next_row, tile.rows - side);
      transpose_square<T, Squares>([&](std::int64_t i) { return to[row + i] + column; },
                                   [&](std::int64_t i) { return from[column + i] + row; });
    }
  }
}

/// to[r][c] = from[c][r].
template <class T, class To, class From>
HWY_INLINE void transpose(const To to, const From from, Tile tile) {
  constexpr std::int64_t side = square_side<T>;
  if (std::min(tile.rows, tile.columns) < side) {
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      for (std::int64_t column = 0; column < tile.columns; ++column)
        std::memcpy(to[row] + column, from[column] + row, sizeof(T));
    }
    return;
  }
  if constexpr (lanes<T> >= 2 * side) {
    if (tile.columns >= 4 * side) return transpose_by_squares<T, 2>(to, from, tile);
  }
  transpose_by_squares<T, 1>(to, from, tile);
}

/// Whether records of two or three fields lie with no gaps, and fill a vector.
template <class T>
bool is_interleaved(std::int64_t stride, Tile tile) {
  return stride == tile.rows && (stride == 2 || stride == 3) && tile.columns >= lanes<T>;
}

/// Whether a tile's columns are records that split and join have a quick way with.
template <class T>
bool is_transposed(const Window& window, Tile tile) {
  return window.row_stride == 1 && std::abs(window.column_stride) > 1 &&
         (std::min(tile.rows, tile.columns) >= square_side<T> ||
          is_interleaved<T>(window.column_stride, tile));
}

/// The tile has a row for each field, and a column for each record.
template <class T, class Fields>
void split(const Fields fields, const T* records, std::int64_t stride, Tile tile) {
  if (!is_interleaved<T>(stride, tile)) {
    return transpose<T>(fields, SpacedRows<const T>{records, stride}, tile);
  }
  const Tag<T> d;
  const std::array rows{fields[0], fields[1], fields[stride - 1]};
  for (std::int64_t next = 0; next < tile.columns; next += lanes<T>) {
    const std::int64_t i = std::min(next, tile.columns - lanes<T>);
    Vector<T> first;
    Vector<T> second;
    if (stride == 2) {
      hn::LoadInterleaved2(d, records + 2 * i, first, second);
    } else {
      Vector<T> third;
      hn::LoadInterleaved3(d, records + 3 * i, first, second, third);
      hn::StoreU(third, d, rows[2] + i);
    }
    hn::StoreU(first, d, rows[0] + i);
    hn::StoreU(second, d, rows[1] + i);
  }
}

template <class T, class Fields>
void join(T* records, std::int64_t stride, const Fields fields, Tile tile) {
  if (!is_interleaved<T>(stride, tile)) {
    return transpose<T>(SpacedRows<T>{records, stride}, fields, {tile.columns, tile.rows});
  }
  const Tag<T> d;
  const std::array rows{fields[0], fields[1], fields[stride - 1]};
  for (std::int64_t next = 0; next < tile.columns; next += lanes<T>) {
    const std::int64_t i = std::min(next, tile.columns - lanes<T>);
    const auto first = hn::LoadU(d, rows[0] + i);
    const auto second = hn::LoadU(d, rows[1] + i);
    if (stride == 2) {
      hn::StoreInterleaved2(first, second, d, records + 2 * i);
    } else {
      hn::StoreInterleaved3(first, second, hn::LoadU(d, rows[2] + i), d, records + 3 * i);
    }
  }
}

}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
