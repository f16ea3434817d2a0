// Schur forms in complex numbers, and functions of their upper triangular factor. Each throws
// Failure where the function has no value.
#pragma once

#include <vector>

#include "backend/host_linalg.hpp"

namespace trine::detail::host {

/// The triangular form of one that may have 2 x 2 blocks. Real eigenvalues stay exactly real.
template <class T>
Schur<Complex> without_blocks(const Matrix<T>& t, const Matrix<T>& z);

/// The triangular form for a function whose branch cut is the negative axis. Rounding splits a
/// repeated eigenvalue there to both sides of the cut, where its roots are huge. This puts it back,
/// or throws Failure if a root would lose half of its digits.
Schur<Complex> form_beside_the_cut(Schur<double> form);
Schur<Complex> form_beside_the_cut(Schur<Complex> form);

/// Makes eigenvalues that are nearly equal neighbours on the diagonal.
void gather_clusters(Schur<Complex>& form);

ComplexMatrix triangular_sqrt(ComplexMatrix t);
ComplexMatrix triangular_log(const ComplexMatrix& t);
/// For a power between -1 and 1, and no zero on the diagonal.
ComplexMatrix triangular_power(const ComplexMatrix& t, double power);
ComplexMatrix triangular_sign(const ComplexMatrix& t);
/// The function that has these values at the diagonal's elements, whose clusters are gathered.
ComplexMatrix triangular_function(const ComplexMatrix& t, const std::vector<Complex>& values);

bool has_zero_on_diagonal(const ComplexMatrix& t);

}  // namespace trine::detail::host
