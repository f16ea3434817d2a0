// Schur forms in complex numbers, and functions of their upper triangular factor. Each throws
// Failure where the function has no value.
#pragma once

#include <vector>

#include "backend/host_linalg.hpp"

namespace trine::detail::host {

/// The triangular form of one that may have 2 x 2 blocks. Real eigenvalues stay exactly real.
template <class T>
Schur<Complex> without_blocks(const Matrix<T>& t, const Matrix<T>& z);

/// Rounding splits a defective negative eigenvalue into a pair on both sides of the branch cut,
/// with huge roots. This makes such a pair in a real form real again, by a change within rounding.
void rejoin_negative_pairs(Matrix<double>& t);
/// Throws Failure where eigenvalues that lie so would cost a root half of its digits.
void forbid_crossing_the_cut(Schur<Complex>& form);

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
