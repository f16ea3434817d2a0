// Products of a column-major matrix and a vector. OpenBLAS's take a lock for their buffer, which
// many threads would wait for. Highway includes it once for each target.
#if defined(TRINE_CPU_MATRIX_VECTOR_TOGGLE) == defined(HWY_TARGET_TOGGLE)
#ifdef TRINE_CPU_MATRIX_VECTOR_TOGGLE
#undef TRINE_CPU_MATRIX_VECTOR_TOGGLE
#else
#define TRINE_CPU_MATRIX_VECTOR_TOGGLE
#endif

#include <array>

#include "cpu/loops/lanes-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace trine::detail::cpu::HWY_NAMESPACE {

// Adds what `Width` columns, and their mirror image, give to y.
template <class T, std::int64_t Width>
HWY_INLINE void add_symmetric_columns(std::int64_t order, const T* a, std::int64_t leading,
                                      const T* x, T* y) {
  const Tag<T> d;
  std::array<Vector<T>, Width> sums;
  std::array<Vector<T>, Width> factors;
  HWY_UNROLL(4)
  for (std::int64_t j = 0; j < Width; ++j) {
    sums[j] = hn::Zero(d);
    factors[j] = hn::Set(d, x[j]);
  }
  const std::int64_t head = Width + (order - Width) % lanes<T>;
  for (std::int64_t i = head; i < order; i += lanes<T>) {
    const Vector<T> along = hn::LoadU(d, x + i);
    Vector<T> total = hn::LoadU(d, y + i);
    HWY_UNROLL(4)
    for (std::int64_t j = 0; j < Width; ++j) {
      const Vector<T> column = hn::LoadU(d, a + j * leading + i);
      sums[j] = hn::MulAdd(column, along, sums[j]);
      total = hn::MulAdd(column, factors[j], total);
    }
    hn::StoreU(total, d, y + i);
  }
  HWY_UNROLL(4)
  for (std::int64_t j = 0; j < Width; ++j) {
    const T* column = a + j * leading;
    T sum = hn::ReduceSum(d, sums[j]) + column[j] * x[j];
    for (std::int64_t i = j + 1; i < head; ++i) {
      sum += column[i] * x[i];
      y[i] += column[i] * x[j];
    }
    y[j] += sum;
  }
}

template <class T>
void add_symmetric_product(std::int64_t order, std::int64_t columns, const void* matrix,
                           std::int64_t leading, const void* in, void* out) {
  const T* a = static_cast<const T*>(matrix);
  const T* x = static_cast<const T*>(in);
  T* y = static_cast<T*>(out);
  std::int64_t j = 0;
  for (; j + 4 <= columns; j += 4) {
    add_symmetric_columns<T, 4>(order - j, a + j * (leading + 1), leading, x + j, y + j);
  }
  for (; j < columns; ++j) {
    add_symmetric_columns<T, 1>(order - j, a + j * (leading + 1), leading, x + j, y + j);
  }
}

template <class T, std::int64_t Width>
HWY_INLINE void add_some_columns(std::int64_t rows, const T* a, std::int64_t leading, const T* x,
                                 T* y) {
  const Tag<T> d;
  std::array<Vector<T>, Width> factors;
  HWY_UNROLL(8)
  for (std::int64_t j = 0; j < Width; ++j) factors[j] = hn::Set(d, x[j]);
  std::int64_t i = 0;
  for (; i + lanes<T> <= rows; i += lanes<T>) {
    Vector<T> total = hn::LoadU(d, y + i);
    HWY_UNROLL(8)
    for (std::int64_t j = 0; j < Width; ++j) {
      total = hn::MulAdd(hn::LoadU(d, a + j * leading + i), factors[j], total);
    }
    hn::StoreU(total, d, y + i);
  }
  for (; i < rows; ++i) {
    for (std::int64_t j = 0; j < Width; ++j) y[i] += a[j * leading + i] * x[j];
  }
}

template <class T, std::int64_t Width>
HWY_INLINE void dot_some_columns(std::int64_t rows, const T* a, std::int64_t leading, const T* x,
                                 T* y) {
  const Tag<T> d;
  std::array<Vector<T>, Width> sums;
  HWY_UNROLL(8)
  for (std::int64_t j = 0; j < Width; ++j) sums[j] = hn::Zero(d);
  const std::int64_t head = rows % lanes<T>;
  for (std::int64_t i = head; i < rows; i += lanes<T>) {
    const Vector<T> along = hn::LoadU(d, x + i);
    HWY_UNROLL(8)
    for (std::int64_t j = 0; j < Width; ++j) {
      sums[j] = hn::MulAdd(hn::LoadU(d, a + j * leading + i), along, sums[j]);
    }
  }
  HWY_UNROLL(8)
  for (std::int64_t j = 0; j < Width; ++j) {
    T sum = hn::ReduceSum(d, sums[j]);
    for (std::int64_t i = 0; i < head; ++i) sum += a[j * leading + i] * x[i];
    y[j] = sum;
  }
}

// Calls some(width, first) on groups of columns, with the width as a constant.
template <class Some>
HWY_INLINE void in_column_groups(std::int64_t columns, const Some& some) {
  std::int64_t j = 0;
  for (; j + 8 <= columns; j += 8) some(std::integral_constant<std::int64_t, 8>(), j);
  for (; j + 2 <= columns; j += 2) some(std::integral_constant<std::int64_t, 2>(), j);
  if (j < columns) some(std::integral_constant<std::int64_t, 1>(), j);
}

template <class T>
void add_columns(std::int64_t rows, std::int64_t columns, const void* a, std::int64_t leading,
                 const void* x, void* y) {
  in_column_groups(columns, [&](auto width, std::int64_t j) HWY_ATTR {
    add_some_columns<T, width()>(rows, static_cast<const T*>(a) + j * leading, leading,
                                 static_cast<const T*>(x) + j, static_cast<T*>(y));
  });
}

template <class T>
void dot_columns(std::int64_t rows, std::int64_t columns, const void* a, std::int64_t leading,
                 const void* x, void* y) {
  in_column_groups(columns, [&](auto width, std::int64_t j) HWY_ATTR {
    dot_some_columns<T, width()>(rows, static_cast<const T*>(a) + j * leading, leading,
                                 static_cast<const T*>(x), static_cast<T*>(y) + j);
  });
}

}  // namespace trine::detail::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
