// Sparse matrices, with the names of scipy.sparse, and their products with dense tensors.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <string_view>

#include "trine/creation.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::detail {
struct SparseAccess;
struct SparseState;
}  // namespace trine::detail

namespace trine::sparse {

/// Coordinates, compressed rows or compressed columns.
enum class Format : std::uint8_t { coo, csr, csc };

/// "coo", "csr" or "csc".
TRINE_API std::string_view name(Format format);

/// A sparse matrix, made of ordinary tensors on one device.
///
/// It is a value that no function changes: copies take constant time, and any number of threads
/// may use one. Its entries are always in canonical form. No two share a place, and they are sorted
/// by row and then column (csr), by column and then row (csc), or in one of those ways (coo). An
/// entry may hold a zero. Indices are int32 if the extents and nnz fit, and otherwise int64.
///
/// Derivatives pass through the values. What is derived from the places alone, such as their order
/// in another format, is computed once and kept.
class TRINE_API Matrix {
 public:
  /// A float64 csr matrix of shape (0, 0) on the CPU.
  Matrix();
  // There are no moves, so that no matrix is ever without its state. Assigning to a temporary
  // would be lost, so it does not compile.
  Matrix(const Matrix& other) = default;
  Matrix& operator=(const Matrix& other) & = default;
  ~Matrix() = default;

  /// (rows, columns).
  Shape shape() const;
  /// One extent; a negative axis counts from the last. Throws ValueError for a bad axis.
  std::int64_t shape(Axis axis) const;
  /// The number of entries, stored zeros included.
  std::int64_t nnz() const;
  /// The type of the values.
  DType dtype() const;
  /// Where the values and the indices live.
  Device device() const;
  /// How the places are listed.
  Format format() const { return format_; }

  /// The entries' values, (nnz).
  Tensor data() const;
  /// Each entry's column (csr) or row (csc), (nnz). Throws ValueError for coo.
  Tensor indices() const;
  /// Where each row's (csr) or column's (csc) entries begin, and then nnz. Throws as indices does.
  Tensor indptr() const;
  /// Each entry's row, (nnz), in any format.
  Tensor row() const;
  /// Each entry's column, likewise.
  Tensor col() const;

  /// The same places with other values, of any dtype, in the order of data(). Throws ValueError
  /// unless they have its shape and device.
  Matrix with_data(Tensor values) const;

  // The same matrix in another form.
  Matrix asformat(Format format) const;
  Matrix tocoo() const { return asformat(Format::coo); }
  Matrix tocsr() const { return asformat(Format::csr); }
  Matrix tocsc() const { return asformat(Format::csc); }
  /// The dense matrix.
  Tensor toarray() const;
  /// Takes constant time, and turns csr into csc and csc into csr.
  Matrix transpose() const;
  /// Throws as Tensor::to does.
  Matrix to(Device device) const;
  /// The same places, with the values converted.
  Matrix astype(DType dtype) const;
  /// The elements (i, i + k) as a dense vector, which is empty if k is out of range.
  Tensor diagonal(AnyInteger k = 0) const;

 private:
  friend struct detail::SparseAccess;
  Matrix(std::shared_ptr<const detail::SparseState> state, Format format, bool by_columns);

  std::shared_ptr<const detail::SparseState> state_;
  Format format_ = Format::csr;
  bool by_columns_ = false;  ///< Whether the entries are sorted by column first.
};

// From arrays: vectors on one device, with indices of any integer dtype. Entries may come in any
// order, and those that share a place are summed. These wait for the device. They throw IndexError
// for an index outside the shape, TypeError for indices that are not integers, and ValueError for a
// shape that is not two extents, unequal lengths, or an indptr that does not rise from 0 to the
// number of entries.

/// data[i] lies at (row[i], col[i]).
TRINE_API Matrix coo_array(Tensor data, Tensor row, Tensor col, const Shape& shape);
/// Row r has the entries from indptr[r] up to indptr[r + 1], in the columns that `indices` gives.
TRINE_API Matrix csr_array(Tensor data, Tensor indices, Tensor indptr, const Shape& shape);
/// The same by columns.
TRINE_API Matrix csc_array(Tensor data, Tensor indices, Tensor indptr, const Shape& shape);

// The nonzero elements of a dense matrix. These wait for the device, and throw ValueError unless it
// has two axes.
TRINE_API Matrix coo_array(Tensor dense);
TRINE_API Matrix csr_array(Tensor dense);
TRINE_API Matrix csc_array(Tensor dense);

// A matrix with no entries.
TRINE_API Matrix coo_array(const Shape& shape, const TensorOptions& options = {});
TRINE_API Matrix csr_array(const Shape& shape, const TensorOptions& options = {});
TRINE_API Matrix csc_array(const Shape& shape, const TensorOptions& options = {});

// Products with a dense tensor, whose shapes and dtypes are those of trine::matmul: the tensor is a
// vector, a matrix or a stack of them. They do not wait for the device, and give the same bits from
// run to run. Throws ValueError if the inner sizes or the devices differ.

TRINE_API Tensor matmul(const Matrix& a, Tensor b);
TRINE_API Tensor matmul(Tensor a, const Matrix& b);

// Printing.

/// One line with the format, shape, dtype, device and number of entries.
TRINE_API std::ostream& operator<<(std::ostream& stream, const Matrix& a);

}  // namespace trine::sparse
