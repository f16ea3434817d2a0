// What the kernels of scatter share.
#pragma once

#include <cstdint>
#include <vector>

#include "backend/routines.hpp"
#include "gpu/gpu_backend.hpp"

namespace trine::detail::gpu {

inline constexpr std::uint32_t scatter_group_size = 256;

/// As much of a scatter as one launch can take. Its target starts at position `first`, and items
/// that fall outside it are passed over.
struct ScatterPiece : Scatter {
  std::int64_t first = 0;
};

/// The last item at each position replaces the entry.
void replace_entries(GpuBackend& backend, const ScatterPiece& piece);
/// For any reduction.
void combine_sorted(GpuBackend& backend, const ScatterPiece& piece);
/// For sums of 32-bit integers, in which the order does not show.
void add_atomically(GpuBackend& backend, const ScatterPiece& piece);

inline std::int64_t groups_for(std::int64_t threads) {
  return ceil_divide<std::int64_t>(threads, scatter_group_size);
}

// Each of these declares its buffers and arguments in a kernel, and `pass` adds the same arguments
// to a launch.

using ScatterArguments = std::vector<Scalar>;

/// The points of a shape (outer, items, inner).
class Grid {
 public:
  struct Point {
    Value outer;
    Value item;
    Value inner;
  };

  explicit Grid(KernelBuilder& builder)
      : size_(builder.argument(Type::u32)), items_(builder.divisor()), inner_(builder.divisor()) {}
  static void pass(ScatterArguments& arguments, const Shape& shape) {
    arguments.insert(arguments.end(), {element_count(shape), shape[1], shape[2]});
  }

  Value size() const { return size_; }
  Point point(Value number) const {
    const Divisor::Result row = inner_.divide(number);
    const Divisor::Result block = items_.divide(row.quotient);
    return {block.quotient, block.remainder, row.remainder};
  }

 private:
  Value size_;
  Divisor items_;
  Divisor inner_;
};

/// An array of three axes.
class Strided {
 public:
  Strided(KernelBuilder& builder, Buffer memory) : buffer(memory) {
    for (int axis = 0; axis < 3; ++axis) strides_.push_back(builder.argument(Type::u32));
  }
  static void pass(ScatterArguments& arguments, const Strides& strides) {
    arguments.insert(arguments.end(), strides.begin(), strides.end());
  }

  /// The point's block and column, at any entry of the middle axis.
  Value index(const Grid::Point& point, Value entry) const {
    return point.outer * strides_[0] + entry * strides_[1] + point.inner * strides_[2];
  }

  Buffer buffer;

 private:
  Values strides_;
};

/// A piece's positions.
class Positions {
 public:
  struct Entry {
    Value position;  ///< As given.
    Value index;     ///< In the piece's target.
    Value is_inside;
  };

  Positions(KernelBuilder& builder, DType dtype)
      : buffer_(builder.input(dtype)),
        first_(builder.argument(scalar::register_type(dtype))),
        extent_(builder.argument(first_.type())) {}
  static void pass(ScatterArguments& arguments, const ScatterPiece& piece) {
    arguments.insert(arguments.end(), {piece.first, piece.target.shape[1]});
  }

  Value load(Value item) const { return buffer_.load(item).real; }
  Entry entry(Value item) const {
    const Value position = load(item);
    const Value index = position - first_;
    return {position, convert(index, Type::u32), (index >= 0) & (index < extent_)};
  }
  /// Raises the fault if the positions are -1. Not for use inside a block.
  void check(KernelBuilder& builder) const {
    builder.fault(load(builder.u32(0)) < 0, scalar::Fault::index_out_of_range);
  }

 private:
  Buffer buffer_;
  Value first_;
  Value extent_;
};

}  // namespace trine::detail::gpu
