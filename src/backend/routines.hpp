// The primitives that run at the call and do not fuse. No view given to one is empty.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "core/storage.hpp"
#include "scalar/op.hpp"

namespace trine::detail {

/// out = a @ b for a (batch..., m, k) and b (batch..., k, n).
///
/// All three have one dtype, which may be any but bool, and the same batch extents. `out` is
/// contiguous. a and b have any offset and any batch strides, zero included. Within a matrix,
/// either the column stride is 1 and the row stride is at least the number of columns, or the
/// other way round. 8- and 16-bit dtypes accumulate in their wide_dtype.
struct Matmul {
  BufferView a;
  BufferView b;
  BufferView out;
};

/// The inclusive scan along axis 1 of (outer, length, inner), in an order fixed by that shape.
///
/// Both views are contiguous, `in` with any offset. They have one dtype, a wide_dtype.
struct Scan {
  Reduction reduction = Reduction::sum;  ///< sum or prod.
  BufferView in;
  BufferView out;
};

/// The values whose mask byte is nonzero, in order, in a new view with one axis.
///
/// Both views have one axis of one length, stride 1 and any offset. The values have any dtype. The
/// routine waits for the count; if it is 0, the result has no storage.
///
/// Values with no storage stand for their own positions, from 0, as int32 or int64.
struct Compact {
  BufferView values;
  BufferView mask;
};

/// The k most extreme entries of each row of (rows, length), as trine::topk describes them.
///
/// All views are contiguous, `in` with any offset and any dtype. The outputs are (rows, k).
struct SelectTop {
  BufferView in;
  BufferView values;
  BufferView positions;  ///< int32 or int64.
  bool largest = true;
};

/// Sorts each row of (rows, length), in the order that trine/sorting.hpp describes.
///
/// All views are contiguous, `in` with any offset and any dtype. An output with no storage is not
/// wanted.
struct Sort {
  BufferView in;
  BufferView values;
  BufferView positions;  ///< int32 or int64: where in its row each sorted value was.
  bool descending = false;
  bool stable = false;
};

/// Replaces target[o, positions[k], i] by values[o, k, i], or combines the two. Of the values that
/// replace one element, the one with the highest k stays. Those that combine do so in an order that
/// depends on the arguments alone.
///
/// `target` (outer, extent, inner) and `values` (outer, count, inner) have one dtype, any strides
/// and different blocks. The target may overlap itself, but not in the entries that are named, and
/// no others are written. `positions` (count) are contiguous int32 or int64 from 0 to extent - 1.
/// On a GPU they may instead all be -1, which raises Fault::index_out_of_range and writes nothing.
struct Scatter {
  BufferView target;
  BufferView positions;
  BufferView values;
  std::optional<Reduction> reduction;  ///< sum, prod, max or min, of a wide_dtype; unset replaces.
  std::int64_t most_repeats = 0;       ///< No position in range occurs more often than this.
};

// Each of these is described in a header of its own.
struct Attention;
struct BandedAttention;
struct AttentionGradients;
struct Convolution;
struct Linear;
struct SemiringMatmul;
struct Fft;
// These are in linalg.hpp.
struct LuFactor;
struct PermuteByPivots;
struct Solve;
struct Cholesky;
struct TriangularSolve;
struct Qr;
struct Svd;
struct Eigh;
struct CheckStatus;
// This is in engines.hpp.
struct EngineBits;
// These are in statistics.hpp.
struct SelectRanks;
struct Histogram;
struct Distances;
// These are in sparse.hpp.
struct SparseMatmul;
struct SparseProduct;
struct LocateEntries;
struct CompressEntries;
// These are in sparse_solving.hpp.
struct SparseTriangularSolve;
struct UnorderedTriangularSolve;

/// A device's routines. They call one another through this table, so replacing an entry, as a
/// vendor library does, takes effect everywhere.
struct Routines {
  std::function<void(const Matmul&)> matmul;
  std::function<void(const Scan&)> scan;
  std::function<BufferView(const Compact&)> compact;
  std::function<void(const Sort&)> sort{};
  std::function<void(const SelectTop&)> select_top{};
  std::function<void(const Scatter&)> scatter{};
  std::function<void(const Linear&)> linear{};
  std::function<void(const SemiringMatmul&)> semiring_matmul{};
  std::function<void(const Attention&)> attention{};
  std::function<void(const BandedAttention&)> banded_attention{};
  std::function<void(const AttentionGradients&)> attention_gradients{};
  std::function<void(const Convolution&)> convolve{};
  std::function<void(const Fft&)> fft{};
  std::function<void(const LuFactor&)> lu_factor{};
  std::function<void(const PermuteByPivots&)> permute_by_pivots{};
  std::function<void(const Solve&)> solve{};  ///< A GPU may leave this unset.
  std::function<void(const Cholesky&)> cholesky{};
  std::function<void(const TriangularSolve&)> triangular_solve{};
  std::function<void(const Qr&)> qr{};
  std::function<void(const Svd&)> svd{};
  std::function<void(const Eigh&)> eigh{};
  std::function<void(const CheckStatus&)> check_status{};
  std::function<void(const EngineBits&)> engine_bits{};
  std::function<void(const SelectRanks&)> select_ranks{};
  std::function<void(const Histogram&)> histogram{};
  std::function<void(const Distances&)> distances{};
  std::function<void(const SparseMatmul&)> sparse_matmul{};
  std::function<void(const SparseProduct&)> sparse_product{};
  std::function<void(const LocateEntries&)> locate_entries{};
  std::function<void(const CompressEntries&)> compress_entries{};
  std::function<void(const SparseTriangularSolve&)> sparse_triangular_solve{};
  /// Unset on most devices. Returns whether it has taken the job.
  std::function<bool(const UnorderedTriangularSolve&)> try_unordered_triangular_solve{};
};

}  // namespace trine::detail
