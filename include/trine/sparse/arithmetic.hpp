// Arithmetic on sparse matrices. A sparse result has the first matrix's format, and dtypes promote
// as tensors' do. Shapes or devices that differ throw ValueError.
//
// Which entries a result has depends on values only where that is said: a sum that cancels is a
// stored zero, and a place with no entry stays without one even when it is multiplied by NaN or
// divided by zero.
#pragma once

#include <utility>

#include "trine/export.hpp"
#include "trine/sparse/matrix.hpp"

namespace trine::sparse {

// Of two matrices. These wait for the device, to learn the number of entries, unless one matrix
// has the other's places by way of with_data or the functions of one matrix below.

/// With an entry wherever either has one.
TRINE_API Matrix add(const Matrix& a, const Matrix& b);
TRINE_API Matrix subtract(const Matrix& a, const Matrix& b);
TRINE_API Matrix maximum(const Matrix& a, const Matrix& b);
TRINE_API Matrix minimum(const Matrix& a, const Matrix& b);
/// Element by element, with an entry wherever both have one.
TRINE_API Matrix multiply(const Matrix& a, const Matrix& b);
TRINE_API Matrix divide_entries(const Matrix& a, const Matrix& b);

/// Matrices of bools that have an entry only where the comparison is true. These always wait.
TRINE_API Matrix not_equal(const Matrix& a, const Matrix& b);
TRINE_API Matrix less(const Matrix& a, const Matrix& b);
TRINE_API Matrix greater(const Matrix& a, const Matrix& b);

/// The dense quotient, as in SciPy, which is NaN wherever neither has an entry.
TRINE_API Tensor divide(const Matrix& a, const Matrix& b);

/// The matrix product, with an entry wherever some pair of entries meets. It takes memory in
/// proportion to its operands and its result. It waits for the device, and so throws CaptureError
/// inside a capture.
TRINE_API Matrix matmul(const Matrix& a, const Matrix& b);

// Of one matrix, whose places the result keeps. The other operand is a number, or a tensor that
// broadcasts to the matrix's shape.

TRINE_API Matrix multiply(const Matrix& a, Operand b);
TRINE_API Matrix divide(const Matrix& a, Operand b);
/// Adds b at the entries alone.
TRINE_API Matrix add_to_entries(const Matrix& a, Operand b);
/// Raises the entries alone to the power.
TRINE_API Matrix power(const Matrix& a, Operand exponent);
TRINE_API Matrix negative(const Matrix& a);
TRINE_API Matrix abs(const Matrix& a);
TRINE_API Matrix conj(const Matrix& a);
TRINE_API Matrix real(const Matrix& a);
TRINE_API Matrix imag(const Matrix& a);

/// diag(factors) @ a, for a vector with a factor for each row.
TRINE_API Matrix scale_rows(const Matrix& a, Tensor factors);
/// a @ diag(factors).
TRINE_API Matrix scale_columns(const Matrix& a, Tensor factors);

// With fewer places.

/// The matrix less its stored zeros. Waits for the device.
TRINE_API Matrix without_zeros(const Matrix& a);

// As for tensors, `*` is elementwise. A sum with a tensor is dense.

inline Matrix operator-(const Matrix& a) { return negative(a); }
inline Matrix operator+(const Matrix& a, const Matrix& b) { return add(a, b); }
inline Matrix operator-(const Matrix& a, const Matrix& b) { return subtract(a, b); }
inline Matrix operator*(const Matrix& a, const Matrix& b) { return multiply(a, b); }
inline Tensor operator/(const Matrix& a, const Matrix& b) { return divide(a, b); }
inline Matrix operator*(const Matrix& a, Operand b) { return multiply(a, std::move(b)); }
inline Matrix operator*(Operand a, const Matrix& b) { return multiply(b, std::move(a)); }
inline Matrix operator/(const Matrix& a, Operand b) { return divide(a, std::move(b)); }
TRINE_API Tensor operator+(const Matrix& a, Tensor b);
TRINE_API Tensor operator+(Tensor a, const Matrix& b);
TRINE_API Tensor operator-(const Matrix& a, Tensor b);
TRINE_API Tensor operator-(Tensor a, const Matrix& b);

}  // namespace trine::sparse
