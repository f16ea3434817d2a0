// Elements at positions that tensors give: what index lists and gather.hpp all come down to.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/layout.hpp"
#include "ops/picks.hpp"
#include "scalar/op.hpp"
#include "trine/indexing.hpp"

namespace trine::detail {

/// What is known of some indices. Each implies those before it.
enum class Known : std::uint8_t {
  nothing,
  in_range,
  not_negative,
  distinct,  ///< And they vary along one axis at most.
};

/// Row-major positions within a run of axes, as int32 or int64 that broadcast to the result.
struct Subscript {
  Tensor indices;
  std::size_t axis = 0;
  std::size_t axis_count = 1;
  Known known = Known::nothing;
};

/// Throws TypeError unless the indices are integers, and ValueError unless they are on x's device.
void require_indices(std::string_view function, const Tensor& x, const Tensor& indices);

/// Throws IndexError unless the index names an entry along that axis.
void check_index(std::string_view function, const Scalar& index, const Shape& shape,
                 std::size_t axis);

/// A user's integers, at least one, as a subscript along an axis of `shape`. On the CPU they are
/// checked here.
Subscript make_subscript(std::string_view function, Tensor indices, const Shape& shape,
                         std::size_t axis);

/// Which element of a tensor goes with each point of a result.
struct Lookup {
  static constexpr std::int64_t no_axis = -1;

  /// Adds an axis to the result.
  void add_axis(std::int64_t extent, std::int64_t source = no_axis) {
    shape.push_back(extent);
    sources.push_back(source);
  }
  /// Adds an axis for each of a shape's from `begin` up to `end`, which runs along that one.
  void keep_axes(const Shape& from, std::size_t begin, std::size_t end) {
    for (; begin < end; ++begin) add_axis(from[begin], static_cast<std::int64_t>(begin));
  }

  Shape shape;
  Shape sources;  ///< For each axis of the result, the axis of the view that it runs along.
  std::vector<Subscript> subscripts;  ///< For the view's other axes. None only if `shape` is empty.
  std::vector<Index> view;            ///< A basic list, which is applied first.
};

/// The elements, pending.
Tensor read_at(std::string_view function, Tensor x, Lookup lookup);

/// Replaces the elements by the values, or combines the two, in place unless x is shared. The
/// values have x's dtype and broadcast to the lookup's shape. Combining needs a wide_dtype.
void write_at(std::string_view function, Tensor& x, Lookup lookup, Tensor values,
              std::optional<Reduction> reduction = {});

// The steps that those two share.

/// Subscripts as lines through a view, with no negative position.
struct Lines {
  Lines(const Layout& view, std::vector<Subscript> subscripts);

  std::vector<Line> parts;
  /// Where all of the indices are in range; unset if that is known of them all.
  std::optional<Tensor> is_valid;
};

/// For a lookup that has no elements, makes a GPU find any bad index all the same.
void check_unused_indices(const Layout& view, Lookup lookup);

}  // namespace trine::detail
