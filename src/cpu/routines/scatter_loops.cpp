#include "cpu/routines/scatter_loops.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstring>

namespace trine::detail::cpu {

namespace {

template <class T>
concept Complex = OneOf<T, std::complex<float>, std::complex<double>>;

// Whether `a` stays against `b` in a maximum, which any NaN wins. Complex numbers are ordered by
// their real parts, and then by their imaginary ones.
template <class T>
bool prevails(T a, T b, bool seeks_largest) {
  if constexpr (Complex<T>) {
    if (std::isnan(a.real()) || std::isnan(a.imag())) return true;
    if (std::isnan(b.real()) || std::isnan(b.imag())) return false;
    return a.real() == b.real() ? prevails(a.imag(), b.imag(), seeks_largest)
                                : prevails(a.real(), b.real(), seeks_largest);
  } else {
    return (seeks_largest ? a >= b : a <= b) | std::isnan(a);
  }
}

// Adding to -0.0 changes nothing, not even the sign of a zero.
template <class T>
constexpr T empty_total = static_cast<T>(-T{});

struct Replace {
  template <class T>
  static void apply(T& target, const T& value) {
    target = value;
  }
};

struct Add {
  template <class Total, class T>
  static void apply(Total& target, T value) {
    target += value;
  }
};

struct Finish {
  template <class T, class Total>
  static void apply(T& target, Total total) {
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): the sign of a zero counts.
    if (std::memcmp(&total, &empty_total<Total>, sizeof(total)) == 0) return;
    target = static_cast<T>(static_cast<Total>(target) + total);
  }
};

struct Multiply {
  template <class T>
  static void apply(T& target, T value) {
    if constexpr (Complex<T>) {
      target = {target.real() * value.real() - target.imag() * value.imag(),
                target.real() * value.imag() + target.imag() * value.real()};
    } else {
      target *= value;
    }
  }
};

template <bool SeeksLargest>
struct Extreme {
  template <class T>
  static void apply(T& target, T value) {
    target = prevails(target, value, SeeksLargest) ? target : value;
  }
};

template <class Operation, class To, class From>
void apply_to_run(To* __restrict target, const From* __restrict values, std::int64_t length) {
  // Blocks of a fixed length become vectors at any level of optimisation.
  constexpr std::int64_t block = 16;
  std::int64_t i = 0;
  for (; i + block <= length; i += block) {
    for (std::int64_t lane = 0; lane < block; ++lane) {
      Operation::apply(target[i + lane], values[i + lane]);
    }
  }
  for (; i < length; ++i) Operation::apply(target[i], values[i]);
}

template <class Operation, class To, class From = To>
void apply_batch(const Batch& given) {
  const Batch batch = given;  // A copy, which no store can be thought to change.
  const std::int64_t* to = batch.target.offsets;
  const std::int64_t* from = batch.values.offsets;
  const bool has_runs = batch.target.inner_stride == 1 && batch.values.inner_stride == 1;
  for (std::int64_t block = 0; block < batch.outer; ++block) {
    To* target = reinterpret_cast<To*>(batch.target.address) + block * batch.target.outer_stride;
    const From* values =
        reinterpret_cast<const From*>(batch.values.address) + block * batch.values.outer_stride;
    if (batch.inner == 1) {
      for (std::int64_t k = 0; k < batch.count; ++k)
        Operation::apply(target[to[k]], values[from[k]]);
      continue;
    }
    for (std::int64_t k = 0; k < batch.count; ++k) {
      if (has_runs) {
        apply_to_run<Operation>(target + to[k], values + from[k], batch.inner);
        continue;
      }
      for (std::int64_t i = 0; i < batch.inner; ++i) {
        Operation::apply(target[to[k] + i * batch.target.inner_stride],
                         values[from[k] + i * batch.values.inner_stride]);
      }
    }
  }
}

template <std::size_t Size>
constexpr ScatterLoop replace_loop = apply_batch<Replace, std::array<std::byte, Size>>;

ScatterLoop find_replace_loop(DType dtype) {
  switch (itemsize(dtype)) {
    case 1: return replace_loop<1>;
    case 2: return replace_loop<2>;
    case 4: return replace_loop<4>;
    case 8: return replace_loop<8>;
    default: return replace_loop<16>;
  }
}

// Sums and products are taken in `Wrapping`, since signed integers must not overflow.
template <class T, class Wrapping = T>
ScatterLoop combining_loop(Reduction reduction) {
  switch (reduction) {
    case Reduction::sum: return apply_batch<Add, Wrapping>;
    case Reduction::prod: return apply_batch<Multiply, Wrapping>;
    case Reduction::max: return apply_batch<Extreme<true>, T>;
    default: return apply_batch<Extreme<false>, T>;
  }
}

template <class T, class Total = T>
TotalLoops total_loops() {
  return {[](std::byte* totals, std::int64_t count) {
            std::fill_n(reinterpret_cast<Total*>(totals), count, empty_total<Total>);
          },
          apply_batch<Add, Total, T>, apply_batch<Finish, T, Total>};
}

}  // namespace

ScatterLoop find_scatter_loop(std::optional<Reduction> reduction, DType dtype) {
  if (!reduction) return find_replace_loop(dtype);
  switch (dtype) {
    case int32: return combining_loop<std::int32_t, std::uint32_t>(*reduction);
    case uint32: return combining_loop<std::uint32_t>(*reduction);
    case int64: return combining_loop<std::int64_t, std::uint64_t>(*reduction);
    case uint64: return combining_loop<std::uint64_t>(*reduction);
    case float32: return combining_loop<float>(*reduction);
    case float64: return combining_loop<double>(*reduction);
    case complex64: return combining_loop<std::complex<float>>(*reduction);
    default: return combining_loop<std::complex<double>>(*reduction);
  }
}

TotalLoops find_total_loops(DType dtype) {
  if (is_integer(dtype)) {
    return itemsize(dtype) == 4 ? total_loops<std::uint32_t>() : total_loops<std::uint64_t>();
  }
  switch (dtype) {
    case float32: return total_loops<float, double>();
    case float64: return total_loops<double>();
    case complex64: return total_loops<std::complex<float>, std::complex<double>>();
    default: return total_loops<std::complex<double>>();
  }
}

}  // namespace trine::detail::cpu
