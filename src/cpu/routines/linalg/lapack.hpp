// Calling OpenBLAS and LAPACK from templates.
#pragma once

#include <complex>
#include <tuple>
#include <type_traits>

// NOLINTBEGIN(readability-identifier-naming)
#define lapack_complex_float std::complex<float>
#define lapack_complex_double std::complex<double>
// NOLINTEND(readability-identifier-naming)
#include <cblas.h>
#include <lapacke.h>

namespace trine::detail::cpu {

template <class T>
using RealOf = decltype(std::real(T{}));
template <class T>
inline constexpr bool is_complex_type = !std::is_floating_point_v<T>;

/// Of a function's four forms, the one for T.
template <class T, class S, class D, class C, class Z>
constexpr auto form_for(S s, D d, C c, Z z) {
  return std::get<2 * is_complex_type<T> + (sizeof(RealOf<T>) == 8)>(std::tuple(s, d, c, z));
}

/// The BLAS takes a complex factor by its address.
template <class T>
auto blas_factor(const T& value) {
  if constexpr (is_complex_type<T>) {
    return &value;
  } else {
    return value;
  }
}

template <class T>
T conjugate(T value) {
  if constexpr (is_complex_type<T>) {
    return std::conj(value);
  } else {
    return value;
  }
}

}  // namespace trine::detail::cpu

// These name a function for the type T that is in scope.
#define TRINE_BLAS_PAIR(real, complex) \
  form_for<T>(cblas_s##real, cblas_d##real, cblas_c##complex, cblas_z##complex)
#define TRINE_BLAS(name) TRINE_BLAS_PAIR(name, name)
#define TRINE_REAL_BLAS(name) form_for<T>(cblas_s##name, cblas_d##name, nullptr, nullptr)
#define TRINE_LAPACK_PAIR(real, complex)                                                 \
  form_for<T>(LAPACKE_s##real##_work, LAPACKE_d##real##_work, LAPACKE_c##complex##_work, \
              LAPACKE_z##complex##_work)
#define TRINE_LAPACK(name) TRINE_LAPACK_PAIR(name, name)
#define TRINE_REAL_LAPACK(name) \
  form_for<RealOf<T>>(LAPACKE_s##name##_work, LAPACKE_d##name##_work, nullptr, nullptr)
