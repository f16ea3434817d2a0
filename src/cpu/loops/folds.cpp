// The loops that reduce a tile along one axis.
#include <array>
#include <limits>

#include "cpu/loops/product_folds.hpp"
#include "cpu/loops/targets.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/loops/folds.cpp"
#include <hwy/foreach_target.h>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {
namespace {

template <class T, class Combine>
constexpr T identity() {
  using Range = std::numeric_limits<T>;
  if constexpr (std::is_same_v<Combine, Add>) return 0;
  if constexpr (std::is_same_v<Combine, Multiply>) return 1;
  if constexpr (std::is_same_v<Combine, Min>) return Range::max();
  if constexpr (std::is_same_v<Combine, Max>) return Range::lowest();
  if constexpr (std::is_same_v<Combine, Maximum>) return static_cast<T>(0 - Range::infinity());
  return Range::infinity();
}

// A place in a tile, from which a fold reads vectors. A short load fills up with `rest`.
template <class T>
struct Elements {
  const T* address;
  std::int64_t row_stride;

  static HWY_INLINE Elements of(const Window& window) {
    return {elements<T>(window.address), window.row_stride};
  }
  HWY_INLINE Elements on(std::int64_t columns) const { return {address + columns, row_stride}; }
  HWY_INLINE Elements down(std::int64_t rows) const { return on(rows * row_stride); }
  HWY_INLINE Vector<T> load() const { return hn::LoadU(Tag<T>(), address); }
  HWY_INLINE Vector<T> load(std::int64_t count, Vector<T> rest) const {
    return hn::LoadNOr(rest, Tag<T>(), address, static_cast<std::size_t>(count));
  }
};

// The same for the products of two tiles. A factor that does not vary is a granule for each row.
template <class T, bool FactorVaries>
struct Multiplied {
  Elements<T> values;
  Elements<T> factors;

  HWY_INLINE Multiplied on(std::int64_t columns) const {
    return {values.on(columns), factors.on(FactorVaries ? columns : 0)};
  }
  HWY_INLINE Multiplied down(std::int64_t rows) const {
    return {values.down(rows), factors.down(rows)};
  }
  HWY_INLINE Vector<T> load() const { return hn::Mul(values.load(), factors.load()); }
  // For a sum, whose `rest` is zeros.
  HWY_INLINE Vector<T> load(std::int64_t count, Vector<T> rest) const {
    return hn::Mul(values.load(count, rest), factors.load(count, rest));
  }
};

// The elements are combined in short runs, and then the runs, which keeps a sum's error small.
template <class T, class Combine, class Cursor = Elements<T>>
struct Folder {
  using V = Vector<T>;
  static constexpr std::int64_t length = lanes<T>;
  static constexpr std::int64_t run_of_rows = 8;
  static constexpr std::int64_t run_of_columns = 64 * length;

  static constexpr bool keeps_nan =
      std::is_same_v<Combine, Maximum> || std::is_same_v<Combine, Minimum>;
  // The plain instructions lose NaNs, but looking for those apart is cheaper than keeping them.
  using Plain = std::conditional_t<std::is_same_v<Combine, Maximum>, Max, Min>;

  static HWY_INLINE V start() { return hn::Set(Tag<T>(), identity<T, Combine>()); }
  template <class Any>
  static HWY_INLINE Any combine(Any a, Any b) {
    return Combine()(hn::DFromV<Any>(), a, b);
  }

  template <class Function, class Any>
  static HWY_INLINE auto fold_lanes(Any values) {
    if constexpr (hn::MaxLanes(hn::DFromV<Any>()) == 1) {
      return values;
    } else {
      const hn::Half<hn::DFromV<Any>> half;
      return fold_lanes<Function>(
          Function()(half, hn::LowerHalf(half, values), hn::UpperHalf(half, values)));
    }
  }

  static HWY_INLINE auto fold_vector(V values) {
    if constexpr (keeps_nan) {
      if (HWY_LIKELY(hn::AllFalse(Tag<T>(), hn::IsNaN(values)))) return fold_lanes<Plain>(values);
    }
    return fold_lanes<Combine>(values);
  }

  // A run is read four vectors at a time, which lie `gap` apart, and move on by `step`.
  struct Walk {
    std::int64_t gap;
    std::int64_t step;
  };

  // The processor fetches ahead within each page, so four far streams come from memory faster than
  // one.
  static HWY_INLINE Walk walk_for(std::int64_t count) {
    constexpr std::int64_t page = 4096 / sizeof(T);
    return count >= 4 * page ? Walk{count / 4, length} : Walk{length, 4 * length};
  }

  static HWY_INLINE V extreme_of_run(Cursor from, std::int64_t count, Walk walk) {
    const Tag<T> d;
    V first = start();
    V second = start();
    auto is_nan = hn::MaskFalse(d);
    for (; count > 0; count -= 4 * length, from = from.on(walk.step)) {
      const std::array v{from.load(), from.on(walk.gap).load(), from.on(2 * walk.gap).load(),
                         from.on(3 * walk.gap).load()};
      first = Plain()(d, first, Plain()(d, v[0], v[1]));
      second = Plain()(d, second, Plain()(d, v[2], v[3]));
      is_nan = hn::Or(is_nan, hn::Or(hn::IsEitherNaN(v[0], v[1]), hn::IsEitherNaN(v[2], v[3])));
    }
    return hn::IfThenElse(is_nan, hn::Set(d, std::numeric_limits<T>::quiet_NaN()),
                          Plain()(d, first, second));
  }

  // `count` is a positive multiple of four vectors.
  static HWY_INLINE V fold_run(Cursor from, std::int64_t count, Walk walk) {
    if constexpr (keeps_nan) return extreme_of_run(from, count, walk);
    V a = from.load();
    V b = from.on(walk.gap).load();
    V c = from.on(2 * walk.gap).load();
    V e = from.on(3 * walk.gap).load();
    for (count -= 4 * length; count > 0; count -= 4 * length) {
      from = from.on(walk.step);
      a = combine(a, from.load());
      b = combine(b, from.on(walk.gap).load());
      c = combine(c, from.on(2 * walk.gap).load());
      e = combine(e, from.on(3 * walk.gap).load());
    }
    return combine(combine(a, b), combine(c, e));
  }

  // Without masked loads a short vector is read in pieces, so a row ends with a whole one that
  // overlaps the one before. These are the lanes that it repeats.
  static HWY_INLINE auto overlap_of(std::int64_t columns) {
    return hn::FirstN(Tag<T>(), static_cast<std::size_t>(-columns & (length - 1)));
  }

  static HWY_INLINE void fold_rows(T* results, Cursor values, Tile tile, bool onto) {
    const std::int64_t in_runs = tile.columns & -(4 * length);
    const std::int64_t in_vectors = tile.columns & -length;
    const hn::CappedTag<T, 1> one;
    const Walk walk = walk_for(in_runs);
    const auto is_repeated = overlap_of(tile.columns);
    for (std::int64_t row = 0; row < tile.rows; ++row) {
      const Cursor from = values.down(row);
      V total = start();
      for (std::int64_t i = 0; i < in_runs; i += run_of_columns) {
        const Cursor run = from.on(i / (4 * length) * walk.step);
        const V folded = fold_run(run, std::min(run_of_columns, in_runs - i), walk);
        total = i == 0 && keeps_nan ? folded : combine(total, folded);
      }
      for (std::int64_t i = in_runs; i < in_vectors; i += length)
        total = combine(total, from.on(i).load());
      if (in_vectors == 0) {
        total = combine(total, from.load(tile.columns, start()));
      } else if (in_vectors < tile.columns) {
        total = combine(
            total, hn::IfThenElse(is_repeated, start(), from.on(tile.columns - length).load()));
      }
      const auto result = fold_vector(total);
      hn::StoreU(onto ? combine(hn::LoadU(one, results + row), result) : result, one,
                 results + row);
    }
  }

  static HWY_INLINE void finish(V total, T* results, bool onto) {
    hn::StoreU(combine(onto ? hn::LoadU(Tag<T>(), results) : start(), total), Tag<T>(), results);
  }

  static HWY_INLINE V fold_strip(Cursor from, std::int64_t rows) {
    V total = from.load();
    for (std::int64_t row = 1; row < rows; ++row) total = combine(total, from.down(row).load());
    return total;
  }

  static void fold_down(T* results, Cursor from, Tile tile, bool onto) {
    if (HWY_MEM_OPS_MIGHT_FAULT && tile.columns > length && tile.columns % length != 0) {
      // This comes first, since unless `onto` is set it clears the results that it overlaps.
      const std::int64_t last = tile.columns - length;
      finish(
          hn::IfThenElse(overlap_of(tile.columns), start(), fold_strip(from.on(last), tile.rows)),
          results + last, onto);
      tile.columns &= -length;
    }
    std::int64_t i = 0;
    for (; i + 2 * length <= tile.columns; i += 2 * length) {
      V a = from.on(i).load();
      V b = from.on(i + length).load();
      for (std::int64_t row = 1; row < tile.rows; ++row) {
        a = combine(a, from.down(row).on(i).load());
        b = combine(b, from.down(row).on(i + length).load());
      }
      finish(a, results + i, onto);
      finish(b, results + i + length, onto);
    }
    if (i + length <= tile.columns) {
      finish(fold_strip(from.on(i), tile.rows), results + i, onto);
      i += length;
    }
    if (const std::int64_t count = tile.columns - i; count > 0) {
      V total = from.on(i).load(count, start());
      for (std::int64_t row = 1; row < tile.rows; ++row) {
        total = combine(total, from.down(row).on(i).load(count, start()));
      }
      finish(total, results + i, onto);
    }
  }

  static void fold_in_runs(T* results, Cursor from, Tile tile, bool onto) {
    for (std::int64_t row = 0; row < tile.rows; row += run_of_rows) {
      fold_down(results, from.down(row), {std::min(run_of_rows, tile.rows - row), tile.columns},
                onto || row > 0);
    }
  }

  static void each_row(std::byte* bytes, const Window& values, Tile tile, bool onto) {
    fold_rows(elements<T>(bytes), Cursor::of(values), tile, onto);
  }

  // The results need room for a whole number of vectors.
  static void each_column(std::byte* bytes, const Window& values, Tile tile, bool onto) {
    T* results = elements<T>(bytes);
    const T* from = elements<T>(values.address);
    // Narrow packed rows are taken several at a time, so that they fill the vectors.
    constexpr std::int64_t group = 2 * length;
    constexpr std::int64_t narrow = 32;
    if (tile.columns < narrow && values.row_stride == tile.columns && tile.rows >= 4 * group) {
      std::array<T, group * narrow> groups;
      const Tile wide{tile.rows / group, tile.columns * group};
      fold_in_runs(groups.data(), {from, wide.columns}, wide, false);
      fold_in_runs(results, {groups.data(), tile.columns}, {group, tile.columns}, onto);
      from += wide.size();
      tile.rows %= group;
      onto = true;
    }
    fold_in_runs(results, {from, values.row_stride}, tile, onto);
  }
};

template <class T, bool AlongRows>
void fold_products(std::byte* results, const Window& values, const Window& factors, Tile tile,
                   bool onto) {
  const auto fold = [&]<class Cursor>(Cursor from) HWY_ATTR {
    if constexpr (AlongRows) {
      Folder<T, Add, Cursor>::fold_rows(elements<T>(results), from, tile, onto);
    } else {
      Folder<T, Add, Cursor>::fold_in_runs(elements<T>(results), from, tile, onto);
    }
  };
  if (factors.column_stride != 0) {
    fold(Multiplied<T, true>{Elements<T>::of(values), Elements<T>::of(factors)});
  } else {
    fold(Multiplied<T, false>{Elements<T>::of(values), Elements<T>::of(factors)});
  }
}

ProductFolds product_folds(bool is_double) {
  if (is_double) return {fold_products<double, true>, fold_products<double, false>};
  return {fold_products<float, true>, fold_products<float, false>};
}

// Where there is a NaN, that is the extreme.
template <class V>
HWY_INLINE auto is_extreme(V values, V extreme) {
  if constexpr (std::is_integral_v<hn::TFromV<V>>) {
    return hn::Eq(values, extreme);
  } else {
    return hn::Or(hn::Eq(values, extreme), hn::IsNaN(values));
  }
}

template <class T>
std::int64_t search(const std::byte* bytes, std::int64_t columns, const std::byte* wanted) {
  const Tag<T> d;
  const T* row = elements<T>(bytes);
  const auto best = hn::Set(d, *elements<T>(wanted));
  std::int64_t i = 0;
  for (; i + lanes<T> < columns; i += lanes<T>) {
    const auto lane = hn::FindFirstTrue(d, is_extreme(hn::LoadU(d, row + i), best));
    if (lane >= 0) return i + lane;
  }
  const auto rest = hn::LoadN(d, row + i, static_cast<std::size_t>(columns - i));
  return i + hn::FindFirstTrue(d, is_extreme(rest, best));
}

// The tile is at least a vector wide. The last vector overlaps the one before.
template <class T>
void search_columns(std::byte* rows, const Window& values, Tile tile, const std::byte* wanted) {
  using Number = hwy::MakeUnsigned<T>;
  const Tag<T> d;
  const Tag<Number> numbers;
  for (std::int64_t next = 0; next < tile.columns; next += lanes<T>) {
    const std::int64_t i = std::min(next, tile.columns - lanes<T>);
    const auto best = hn::LoadU(d, elements<T>(wanted) + i);
    auto number = hn::Set(numbers, static_cast<Number>(tile.rows - 1));
    auto found = number;
    for (std::int64_t row = tile.rows - 1; row-- > 0;) {
      number = hn::Sub(number, hn::Set(numbers, 1));
      const auto value = hn::LoadU(d, elements<T>(values.address) + row * values.row_stride + i);
      found = hn::IfThenElse(hn::RebindMask(numbers, is_extreme(value, best)), number, found);
    }
    hn::StoreU(found, numbers, elements<Number>(rows) + i);
  }
}

template <class T, class Combine>
constexpr Folds folds_of{Folder<T, Combine>::each_row, Folder<T, Combine>::each_column,
                         search<Wrapping<T>>, search_columns<Wrapping<T>>};

Folds folds(Reduction reduction, scalar::Type type) {
  return visit_type(type, [&]<class T>(T) {
    constexpr bool has_nan = std::is_floating_point_v<T>;
    switch (reduction) {
      case Reduction::sum: return folds_of<Wrapping<T>, Add>;
      case Reduction::prod: return folds_of<Wrapping<T>, Multiply>;
      case Reduction::max: return folds_of<T, std::conditional_t<has_nan, Maximum, Max>>;
      default: return folds_of<T, std::conditional_t<has_nan, Minimum, Min>>;
    }
  });
}

}  // namespace
}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace trine::detail::cpu {

HWY_EXPORT(folds);
HWY_EXPORT(product_folds);

Folds find_folds(Reduction reduction, scalar::Type type) {
  return HWY_DYNAMIC_DISPATCH(folds)(reduction, type);
}

ProductFolds find_product_folds(scalar::Type type) {
  return HWY_DYNAMIC_DISPATCH(product_folds)(type == scalar::Type::f64);
}

}  // namespace trine::detail::cpu
#endif
