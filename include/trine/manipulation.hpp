// Repeating, padding and shifting. These fuse into whatever uses them. A bad axis, shape or count
// throws ValueError.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <vector>

#include "trine/creation.hpp"
#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// x laid out so many times along each axis. The shorter of the two lists gains leading 1s.
TRINE_API Tensor tile(Tensor x, const Shape& repetitions);

/// Each entry along the axis, or by default each element of the flattened tensor, so many times.
/// A tensor gives a count for each entry, and makes this wait for the device, to learn the length.
TRINE_API Tensor repeat(Tensor x, Operand repeats, std::optional<Axis> axis = {});

/// Shifts towards higher indices; what leaves one end comes back at the other. Either list may
/// have one entry for all of the other's. By default the elements shift in row-major order.
TRINE_API Tensor roll(Tensor x, const Shape& shifts, const Axes& axes = all_axes);

/// How much to add around each axis: `2`, `{1, 2}`, or a pair for each axis, `{{0, 0}, {1, 2}}`.
class TRINE_API PadWidths {
 public:
  /// The widths at the two ends of one axis.
  struct Pair {
    AnyInteger before;
    AnyInteger after;
  };
  /// From one width, one pair, or a pair for each axis.
  template <detail::Integer T>
  PadWidths(T width) : pairs_{{width, width}} {}
  PadWidths(AnyInteger before, AnyInteger after);
  PadWidths(std::initializer_list<Pair> pairs);
  explicit PadWidths(std::vector<Pair> pairs);

  /// One for all axes, or one for each.
  const std::vector<Pair>& pairs() const { return pairs_; }

 private:
  std::vector<Pair> pairs_;
};

/// What padding `1 2 3` by two on the left gives.
enum class PadMode : std::uint8_t {
  constant,   ///< 0 0 1 2 3
  edge,       ///< 1 1 1 2 3
  reflect,    ///< 3 2 1 2 3
  symmetric,  ///< 2 1 1 2 3
  wrap,       ///< 2 3 1 2 3
};

/// Only PadMode::constant can extend an empty axis; `constant` is the value that it uses.
TRINE_API Tensor pad(Tensor x, const PadWidths& widths, PadMode mode = PadMode::constant,
                     Scalar constant = 0);

/// A view of every window along the axes. The windows' own axes come last.
TRINE_API Tensor sliding_window_view(Tensor x, const Shape& window, const Axes& axes = all_axes);

/// Views of the tensors in the shape that they all broadcast to.
TRINE_API std::vector<Tensor> broadcast_arrays(std::vector<Tensor> tensors);

/// With `xy` the first two axes of a grid are swapped, so that x runs along the rows.
enum class GridIndexing : std::uint8_t { xy, ij };
/// Views that spread each flattened tensor along an axis of its own.
TRINE_API std::vector<Tensor> meshgrid(std::vector<Tensor> tensors,
                                       GridIndexing indexing = GridIndexing::xy);

/// Adds a last axis that is 1 at each index and 0 elsewhere, by default in int64. An index that is
/// not from 0 to num_classes - 1 throws IndexError, on a GPU by the next read.
TRINE_API Tensor one_hot(Tensor indices, AnyInteger num_classes, std::optional<DType> dtype = {});

}  // namespace trine
