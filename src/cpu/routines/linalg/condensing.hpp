// Reducing a matrix to a tridiagonal or a bidiagonal one by reflections. The results are laid out
// as those of LAPACK's hetrd, for a lower triangle, and gebrd, for a tall matrix.
#pragma once

#include "cpu/routines/linalg/matrix.hpp"

namespace trine::detail::cpu {

template <class T>
struct Condensed {
  RealOf<T>* diagonal;
  RealOf<T>* beside;
  T* left_weights;
  T* right_weights = nullptr;  ///< For a bidiagonal matrix.
};

template <class T>
void make_tridiagonal(Workspace& workspace, Matrix<T> a, Condensed<T> out);
template <class T>
void make_bidiagonal(Workspace& workspace, Matrix<T> a, Condensed<T> out);

}  // namespace trine::detail::cpu
