// Replacing a built-in routine on one device.
//
// Each struct here is one call of a routine, after the op has checked, promoted and laid out its
// arguments. A later version may add members at its end. Its tensors are evaluated, are not empty
// and are not being differentiated, and have any strides unless they are said to be contiguous.
// They may be kept, but an Accessor, an export or a Buffer of one is valid only during the call.
//
// A result has the dtype of the call's first tensor, unless it is said to differ, and indices have
// any integer dtype. It may be pending and have any strides. One that is not wanted is ignored.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine::extension {

/// The product of (batch..., m, k) and (batch..., k, n), of one dtype other than bool. Within a
/// matrix one stride is 1, as BLAS needs; a batch stride may be 0.
struct TRINE_API Matmul {
  using Result = Tensor;  ///< (batch..., m, n)

  Tensor a;
  Tensor b;
};

/// Running sums or products along axis 1.
struct TRINE_API Scan {
  using Result = Tensor;  ///< Of x's shape and dtype.

  Tensor x;  ///< (outer, length, inner), contiguous, with at least 32 bits to an element.
  bool product = false;
};

/// Sorts each row, in the order that trine/sorting.hpp describes.
struct TRINE_API Sort {
  /// What the routine gives.
  struct Result {
    Tensor values{};
    Tensor indices{};  ///< Where in its row each value was.
  };

  Tensor x;  ///< (rows, length), contiguous.
  bool descending = false;
  bool stable = false;
  bool wants_values = true;
  bool wants_indices = true;
};

/// The k most extreme entries of each row, as topk describes them.
struct TRINE_API TopK {
  /// What the routine gives.
  struct Result {
    Tensor values{};  ///< (rows, k)
    Tensor indices{};
  };

  Tensor x;  ///< (rows, length), contiguous.
  std::int64_t k = 1;
  bool largest = true;
};

/// scale * sum(x[j] * exp(-2 pi i j k / n)) along each of the axes, with +2 pi i if it is inverse.
struct TRINE_API Fft {
  using Result = Tensor;  ///< Of x's precision.

  Tensor x;  ///< Contiguous.
  Shape axes{};
  bool inverse = false;
  double scale = 1;
  /// 0 if x and the result are complex. Otherwise a forward transform's x, or an inverse one's
  /// result, is real and this long on the last of `axes`, where the other has real_length / 2 + 1.
  std::int64_t real_length = 0;
};

/// A convolution as nn::conv2d defines it, with no bias. The pairs are for height and width.
struct TRINE_API Convolution {
  using Result = Tensor;  ///< (batch, filters, output_size[0], output_size[1])

  Tensor input;   ///< (batch, channels, height, width), contiguous.
  Tensor weight;  ///< (filters, channels / groups, rows, columns), contiguous.
  std::array<std::int64_t, 2> stride{1, 1};
  /// The zeros before the input. As many follow it as output_size needs.
  std::array<std::int64_t, 2> padding{};
  std::array<std::int64_t, 2> dilation{1, 1};
  std::int64_t groups = 1;
  std::array<std::int64_t, 2> output_size{};
};

// The matrices below are float32, float64, complex64 or complex128, and k is min(m, n). trine tells
// a failure from the result, and then throws LinAlgError or sets a status, as the op would.

/// LU with partial pivoting, as linalg::lu_factor. A zero on U's diagonal means singular.
struct TRINE_API LuFactor {
  /// What the routine gives.
  struct Result {
    Tensor lu{};      ///< (batch, m, n)
    Tensor pivots{};  ///< (batch, k): step i swapped row i with row pivots[i], counted from 0.
  };

  Tensor a;  ///< (batch, m, n)
};

/// L with a = L L^H, from a's lower triangle alone. A diagonal element of L that is NaN or not
/// positive means that a is not positive definite.
struct TRINE_API Cholesky {
  using Result = Tensor;  ///< What lies above its diagonal is ignored.

  Tensor a;  ///< (batch, n, n)
};

/// x with a x = b, from one triangle of a alone. A zero on the diagonal is divided by.
struct TRINE_API SolveTriangular {
  using Result = Tensor;  ///< (batch, n, r)

  Tensor a;  ///< (batch, n, n)
  Tensor b;  ///< (batch, n, r)
  bool lower = false;
  bool unit_diagonal = false;  ///< Whether ones stand in for the diagonal.
};

/// a = q r.
struct TRINE_API Qr {
  /// What the routine gives.
  struct Result {
    Tensor q{};  ///< (batch, m, q_columns)
    Tensor r{};  ///< (batch, k, n), with a real diagonal. What lies below that is ignored.
  };

  Tensor a;                    ///< (batch, m, n)
  std::int64_t q_columns = 0;  ///< k or m, or 0 if q is not wanted.
};

/// a = u diag(s) vh. NaN in s means failure.
struct TRINE_API Svd {
  /// What the routine gives.
  struct Result {
    Tensor u{};   ///< (batch, m, n)
    Tensor s{};   ///< (batch, n), real and falling.
    Tensor vh{};  ///< (batch, n, n)
  };

  Tensor a;  ///< (batch, m, n), with m >= n.
  bool wants_vectors = true;
};

/// The eigendecomposition of a Hermitian matrix, from its lower triangle alone. NaN among the
/// eigenvalues means failure.
struct TRINE_API Eigh {
  /// What the routine gives.
  struct Result {
    Tensor eigenvalues{};   ///< (batch, n), real and rising.
    Tensor eigenvectors{};  ///< (batch, n, n), one in each column.
  };

  Tensor a;  ///< (batch, n, n)
  bool wants_vectors = true;
};

/// A matrix of compressed rows, in the arrays that sparse::csr_array takes, times a dense one. All
/// four are contiguous.
struct TRINE_API SparseMatmul {
  using Result = Tensor;  ///< (rows, width), of dense's dtype.

  Tensor data;  ///< Of dense's dtype.
  Tensor indices;
  Tensor indptr;  ///< (rows + 1)
  Tensor dense;   ///< (columns, width)
};

/// Gives a call's result, or std::nullopt to decline it.
template <class Routine>
using RoutineFunction = std::function<std::optional<typename Routine::Result>(const Routine&)>;

/// The options of replace_routine.
struct ReplacementOptions {
  /// Promises that the function only does what a captured function may, chooses by shapes, dtypes
  /// and the call's other members alone, and keeps no tensor of the call. A recording then replays
  /// its work. Otherwise a captured function that reaches it is run in full on every call.
  bool is_capturable = false;
};

class Replacement;
/// Offers `function` each call of one of the routines above on the device, from any thread, before
/// earlier replacements and the built-in routine. Calls that it makes itself are not offered to it.
///
/// What it throws reaches the op's caller. So does ValueError for a result of the wrong shape or
/// device, TypeError for a wrong dtype, and IndexError for an index out of range. This throws
/// ValueError for an empty function, and DeviceError if the machine lacks the device.
template <class Routine>
TRINE_API Replacement replace_routine(Device device, RoutineFunction<Routine> function,
                                      const ReplacementOptions& options = {});

/// Names a replacement. The replacement does not end with it.
class TRINE_API Replacement {
 public:
  /// Names none.
  Replacement() = default;

  /// No later call is offered to the function, which is destroyed once those under way have ended.
  void remove() const;

 private:
  template <class Routine>
  friend Replacement replace_routine(Device device, RoutineFunction<Routine> function,
                                     const ReplacementOptions& options);
  std::uint64_t number_ = 0;
};

}  // namespace trine::extension
