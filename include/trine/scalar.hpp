// A C++ number given to an op.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

#include "trine/dtype.hpp"

namespace trine {

/// A bool, an integer, a float or a complex number that trine takes as a Scalar.
template <class T>
concept Number = detail::Integer<T> || std::floating_point<T> ||
                 detail::OneOf<T, bool, std::complex<float>, std::complex<double>>;

/// A number with no device. It is weak, as Python's numbers are in NumPy: beside a tensor only its
/// kind counts, so `x * 0.5` keeps a float32 `x` in float32.
class Scalar {
 public:
  /// Keeps the value and its kind.
  template <Number T>
  constexpr Scalar(T value) {
    if constexpr (std::integral<T>) {
      integer_ = static_cast<std::int64_t>(value);
      real_ = static_cast<double>(value);
      dtype_ = std::same_as<T, bool> ? bool_ : (real_ > 0 && integer_ < 0 ? uint64 : int64);
    } else if constexpr (std::floating_point<T>) {
      real_ = static_cast<double>(value);
      dtype_ = std::same_as<T, float> ? float32 : float64;
    } else {
      real_ = value.real();
      imag_ = value.imag();
      dtype_ = dtype_of<T>;
    }
  }

  /// The dtype of a tensor made from this number alone: bool; int64 for integers (uint64 for one
  /// past its range); otherwise the C++ type's own.
  constexpr DType dtype() const { return dtype_; }
  /// The real part, to which a large integer is rounded.
  constexpr double real() const { return real_; }
  /// The imaginary part, which is 0 unless it is complex.
  constexpr double imag() const { return imag_; }
  /// The exact value of a bool or an integer; a uint64 wraps.
  constexpr std::int64_t integer() const { return integer_; }

 private:
  double real_ = 0;
  double imag_ = 0;
  std::int64_t integer_ = 0;
  DType dtype_ = bool_;
};

}  // namespace trine
