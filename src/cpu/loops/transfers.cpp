// The loops that move tiles between arrays and registers.
#include <cstdlib>
#include <cstring>

#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/transfers.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

// How an array's elements turn into a register's, and back.
template <class StoredType, bool IsBoolean = false>
struct Codec {
  using Stored = StoredType;
  using Wide = std::conditional_t<sizeof(Stored) == 8, std::uint64_t, std::uint32_t>;
  static constexpr bool is_plain = sizeof(Stored) >= 4;

  static HWY_INLINE Wide read(const Stored* from) {
    Stored value = 0;
    std::memcpy(&value, from, sizeof(value));
    if constexpr (IsBoolean) return value != 0 ? ~Wide{0} : 0;
    return static_cast<Wide>(value);
  }

  static HWY_INLINE void write(Wide value, Stored* to) {
    const auto stored = static_cast<Stored>(IsBoolean ? value & 1U : value);
    std::memcpy(to, &stored, sizeof(stored));
  }

  static HWY_INLINE Vector<Wide> load(const Stored* from) {
    const Tag<Wide> d;
    const hn::RebindToSigned<Tag<Wide>> integers;
    const auto stored = hn::LoadU(hn::Rebind<Stored, Tag<Wide>>(), from);
    if constexpr (is_plain) {
      return stored;
    } else if constexpr (IsBoolean) {
      return hn::VecFromMask(d, hn::Ne(hn::PromoteTo(d, stored), hn::Zero(d)));
    } else {
      return hn::BitCast(d, hn::PromoteTo(integers, stored));
    }
  }

  static HWY_INLINE void store(Vector<Wide> values, Stored* to) {
    const hn::Rebind<Stored, Tag<Wide>> d;
    if constexpr (is_plain) {
      hn::StoreU(values, d, to);
    } else {
      hn::StoreU(hn::TruncateTo(d, IsBoolean ? hn::ShiftRight<31>(values) : values), d, to);
    }
  }
};

// Swaps the axes of a square of as many rows as a vector has lanes: each round of perfect shuffles
// moves one bit of the row number into the column number.
template <class T>
HWY_INLINE void transpose_square(T* to, std::int64_t to_stride, const T* from,
                                 std::int64_t from_stride) {
  // Within 128 bits every target has a one-cycle shuffle.
  const hn::CappedTag<T, 16 / sizeof(T)> d;
  constexpr auto side = static_cast<std::int64_t>(hn::MaxLanes(d));
  const auto row = [&](std::int64_t index)
                       HWY_ATTR { return hn::LoadU(d, from + index * from_stride); };
  if constexpr (side == 4) {
    const auto a = hn::InterleaveLower(d, row(0), row(2));
    const auto b = hn::InterleaveUpper(d, row(0), row(2));
    const auto c = hn::InterleaveLower(d, row(1), row(3));
    const auto e = hn::InterleaveUpper(d, row(1), row(3));
    hn::StoreU(hn::InterleaveLower(d, a, c), d, to);
    hn::StoreU(hn::InterleaveUpper(d, a, c), d, to + to_stride);
    hn::StoreU(hn::InterleaveLower(d, b, e), d, to + 2 * to_stride);
    hn::StoreU(hn::InterleaveUpper(d, b, e), d, to + 3 * to_stride);
  } else {
    const auto a = row(0);
    const auto b = row(1);
    hn::StoreU(hn::InterleaveLower(d, a, b), d, to);
    hn::StoreU(hn::InterleaveUpper(d, a, b), d, to + to_stride);
  }
}

// to[r][c] = from[c][r], for a tile with no side shorter than a square's. The last squares overlap
// their neighbours.
template <class T>
void transpose(T* to, std::int64_t to_stride, const T* from, std::int64_t from_stride, Tile tile) {
  constexpr auto side = static_cast<std::int64_t>(16 / sizeof(T));
  for (std::int64_t next_column = 0; next_column < tile.columns; next_column += side) {
    const std::int64_t column = std::min(next_column, tile.columns - side);
    for (std::int64_t next_row = 0; next_row < tile.rows; next_row += side) {
      const std::int64_t row = std::min(next_row, tile.rows - side);
      transpose_square(to + row * to_stride + column, to_stride, from + column * from_stride + row,
                       from_stride);
    }
  }
}

template <class T>
bool can_transpose(const Window& window, Tile tile) {
  return window.row_stride == 1 &&
         std::min(tile.rows, tile.columns) >= static_cast<std::int64_t>(16 / sizeof(T));
}

// Splits packed records of two or three fields into one row for each field.
template <class T>
void split_fields(T* to, const T* from, Tile tile) {
  const Tag<T> d;
  for (std::int64_t next = 0; next < tile.columns; next += lanes<T>) {
    const std::int64_t i = std::min(next, tile.columns - lanes<T>);
    Vector<T> first;
    Vector<T> second;
    if (tile.rows == 2) {
      hn::LoadInterleaved2(d, from + 2 * i, first, second);
    } else {
      Vector<T> third;
      hn::LoadInterleaved3(d, from + 3 * i, first, second, third);
      hn::StoreU(third, d, to + 2 * tile.columns + i);
    }
    hn::StoreU(first, d, to + i);
    hn::StoreU(second, d, to + tile.columns + i);
  }
}

template <class C, class Wide = typename C::Wide>
HWY_INLINE void pack_row(Wide* to, const typename C::Stored* from, std::int64_t stride,
                         std::int64_t count) {
  const Tag<Wide> d;
  constexpr std::int64_t length = lanes<Wide>;
  std::int64_t i = 0;
  if (stride == 0) {
    for (const auto value = hn::Set(d, C::read(from)); i < count; i += length) {
      hn::StoreU(value, d, to + i);
    }
  } else if (stride == 1 && count >= length) {
    for (; i < count - length; i += length) hn::StoreU(C::load(from + i), d, to + i);
    hn::StoreU(C::load(from + count - length), d, to + count - length);
    return;
  } else if (stride == -1) {
    for (; i + length <= count; i += length) {
      hn::StoreU(hn::Reverse(d, C::load(from - i - length + 1)), d, to + i);
    }
  } else if (stride == 2) {
    for (; i + length < count; i += length) {
      hn::StoreU(hn::ConcatEven(d, C::load(from + 2 * i + length), C::load(from + 2 * i)), d,
                 to + i);
    }
  }
#pragma GCC unroll 4
  for (; i < count; ++i) to[i] = C::read(from + i * stride);
}

// Rows no longer than a vector take one store each, whose surplus the next row overwrites. Returns
// the number of rows done: the last ones are left, since a whole vector would be read past them.
template <class C, class Wide = typename C::Wide>
std::int64_t pack_short_rows(Wide* to, const Window& window, Tile tile) {
  const Tag<Wide> d;
  const auto* from = elements<typename C::Stored>(window.address);
  const std::int64_t stride = window.row_stride;
  if (stride == 0) {
    pack_row<C>(to, from, window.column_stride, tile.columns);
    const auto values = hn::LoadN(d, to, static_cast<std::size_t>(tile.columns));
    for (std::int64_t row = 1; row < tile.rows; ++row)
      hn::StoreU(values, d, to + row * tile.columns);
    return tile.rows;
  }
  if (window.column_stride == 0) {
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      hn::StoreU(hn::Set(d, C::read(from + row * stride)), d, to + row * tile.columns);
    }
    return tile.rows;
  }
  if (window.column_stride != 1 || stride < 0) return 0;
  const std::int64_t rows = tile.rows - (lanes<Wide> - tile.columns + stride - 1) / stride;
  for (std::int64_t row = 0; row < rows; ++row) {
    hn::StoreU(C::load(from + row * stride), d, to + row * tile.columns);
  }
  return std::max<std::int64_t>(rows, 0);
}

template <class C, class Wide = typename C::Wide>
void pack_tile(Wide* to, const Window& window, Tile tile) {
  const auto* from = elements<typename C::Stored>(window.address);
  if (window.row_stride == window.column_stride * tile.columns) tile = {1, tile.size()};
  if constexpr (C::is_plain) {
    if (std::abs(window.column_stride) > 1 && can_transpose<Wide>(window, tile)) {
      return transpose(to, tile.columns, from, window.column_stride, tile);
    }
    if (window.row_stride == 1 && window.column_stride == tile.rows && tile.rows > 1 &&
        tile.rows <= 3 && tile.columns >= lanes<Wide>) {
      return split_fields(to, from, tile);
    }
  }
  const bool is_short = tile.rows > 1 && tile.columns <= lanes<Wide>;
  for (std::int64_t row = is_short ? pack_short_rows<C>(to, window, tile) : 0; row < tile.rows;
       ++row) {
    pack_row<C>(to + row * tile.columns, from + row * window.row_stride, window.column_stride,
                tile.columns);
  }
}

// Loops run on to the end of a granule, and stray denormals there would slow them down.
template <class T>
HWY_INLINE void clear_granule(T* to) {
  for (std::int64_t i = 0; i < granule; i += lanes<T>)
    hn::StoreU(hn::Zero(Tag<T>()), Tag<T>(), to + i);
}

template <class C>
void pack(std::byte* bytes, const Window& from, Tile tile) {
  auto* to = elements<typename C::Wide>(bytes);
  pack_tile<C>(to, from, tile);
  clear_granule(to + tile.size());
}

template <class C>
void spread(std::byte* to, const std::byte* from) {
  pack_row<C>(elements<typename C::Wide>(to), elements<typename C::Stored>(from), 0, granule);
}

template <class C>
void unpack(const Window& window, const std::byte* bytes, Tile tile) {
  using Wide = typename C::Wide;
  const Tag<Wide> d;
  const auto* from = elements<Wide>(bytes);
  auto* first = elements<typename C::Stored>(window.address);
  const std::int64_t stride = window.column_stride;
  if (window.row_stride == stride * tile.columns) tile = {1, tile.size()};
  if constexpr (C::is_plain) {
    if (can_transpose<Wide>(window, tile)) {
      return transpose(first, stride, from, tile.columns, {tile.columns, tile.rows});
    }
  }
  for (std::int64_t row = 0; row < tile.rows; ++row, from += tile.columns) {
    auto* to = first + row * window.row_stride;
    if (stride == 1 && tile.columns >= lanes<Wide>) {
      const std::int64_t last = tile.columns - lanes<Wide>;
      for (std::int64_t i = 0; i < last; i += lanes<Wide>) C::store(hn::LoadU(d, from + i), to + i);
      C::store(hn::LoadU(d, from + last), to + last);
    } else {
#pragma GCC unroll 4
      for (std::int64_t i = 0; i < tile.columns; ++i) {
        Wide value = 0;
        std::memcpy(&value, from + i, sizeof(value));
        C::write(value, to + i * stride);
      }
    }
  }
}

template <class C>
const std::int64_t* gather(std::byte* bytes, const Window& window, Tile tile,
                           const std::int64_t* indices, std::int64_t extent, std::int64_t stride) {
  auto* to = elements<typename C::Wide>(bytes);
  const std::int64_t column_stride = window.column_stride;
  for (std::int64_t row = 0; row < tile.rows; ++row) {
    const auto* from = elements<typename C::Stored>(window.address) + row * window.row_stride;
    for (std::int64_t column = 0; column < tile.columns; ++column, ++indices) {
      const std::int64_t position = *indices + (*indices < 0 ? extent : 0);
      if (static_cast<std::uint64_t>(position) >= static_cast<std::uint64_t>(extent))
        return indices;
      *to++ = C::read(from + column * column_stride + position * stride);
    }
  }
  clear_granule(to);
  return nullptr;
}

template <class T>
void number(std::byte* bytes, std::int64_t first, const Window& steps, Tile tile) {
  const Tag<T> d;
  auto* to = elements<T>(bytes);
  const auto ramp = hn::Mul(hn::Iota(d, 0), hn::Set(d, static_cast<T>(steps.column_stride)));
  const auto leap = hn::Set(d, static_cast<T>(steps.column_stride) * T{lanes<T>});
  for (std::int64_t row = 0; row < tile.rows; ++row, to += tile.columns) {
    auto values = hn::Add(ramp, hn::Set(d, static_cast<T>(first + row * steps.row_stride)));
    for (std::int64_t i = 0; i < tile.columns; i += lanes<T>) {
      hn::StoreU(values, d, to + i);
      values = hn::Add(values, leap);
    }
  }
  clear_granule(to);
}

// Storing drops the upper bits, so it is the same for either sign.
template <class C, class Storing = C>
constexpr Transfers transfers_of{pack<C>, spread<C>, unpack<Storing>, gather<C>,
                                 number<typename C::Wide>};

const Transfers* transfers(Format format) {
  switch (format) {
    case Format::boolean: return &transfers_of<Codec<std::uint8_t, true>>;
    case Format::signed8: return &transfers_of<Codec<std::int8_t>, Codec<std::uint8_t>>;
    case Format::bits8: return &transfers_of<Codec<std::uint8_t>>;
    case Format::signed16: return &transfers_of<Codec<std::int16_t>, Codec<std::uint16_t>>;
    case Format::bits16: return &transfers_of<Codec<std::uint16_t>>;
    case Format::bits32: return &transfers_of<Codec<std::uint32_t>>;
    default: return &transfers_of<Codec<std::uint64_t>>;
  }
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(transfers);

const Transfers& find_transfers(Format format) { return *HWY_DYNAMIC_DISPATCH(transfers)(format); }

}  // namespace trine::detail::cpu
#endif
