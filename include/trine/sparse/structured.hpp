// 2:4 structured sparsity, which stores two of each four neighbours along a row.
#pragma once

#include <utility>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::sparse {

/// A value that no function changes. Derivatives pass through data(). Nothing that makes or takes
/// one waits for the device.
class TRINE_API TwoFourMatrix {
 public:
  /// From the tensors that data() and metadata() give. Throws ValueError if their shapes or devices
  /// do not match, and TypeError unless the metadata are uint8. Two values that the metadata put in
  /// one place are summed.
  TwoFourMatrix(Tensor data, Tensor metadata);

  /// (rows, columns).
  Shape shape() const { return {data_.shape(0), 2 * data_.shape(1)}; }
  /// The type of the values.
  DType dtype() const { return data_.dtype(); }
  /// Where the values and the metadata live.
  Device device() const { return data_.device(); }

  /// The values, (rows, columns / 2), in their order along each row.
  Tensor data() const { return data_; }
  /// A uint8 for each four columns, (rows, columns / 4). Bits 0 and 1 give the first value's place
  /// among the four, and bits 2 and 3 the second's.
  Tensor metadata() const { return metadata_; }

  /// The same places with other values. Throws as the constructor does.
  TwoFourMatrix with_data(Tensor values) const { return {std::move(values), metadata_}; }
  /// The same on another device. Throws as Tensor::to does.
  TwoFourMatrix to(Device device) const { return {data_.to(device), metadata_.to(device)}; }
  /// The same places, with the values converted.
  TwoFourMatrix astype(DType dtype) const { return with_data(data_.astype(dtype)); }
  /// The dense matrix. It is pending, so it fuses into what uses it.
  Tensor toarray() const;

 private:
  Tensor data_;
  Tensor metadata_;
};

/// Keeps the two of each four elements that have the largest moduli. NaN counts as the largest, and
/// of equals the first stay. Throws ValueError unless it is a matrix with a multiple of 4 columns.
TRINE_API TwoFourMatrix prune_two_four(Tensor dense);

// As trine::matmul. A matrix times a vector reads only the stored values. Any other product expands
// the matrix for the span of the call, and runs as a dense one does.

TRINE_API Tensor matmul(const TwoFourMatrix& a, Tensor b);
TRINE_API Tensor matmul(Tensor a, const TwoFourMatrix& b);

}  // namespace trine::sparse
