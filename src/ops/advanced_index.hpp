// Index lists that hold tensors or vectors.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "ops/lookup.hpp"

namespace trine::detail {

/// Such a list taken apart: a view of the tensor, and arrays that pick along axes of that view. It
/// refers neither to the tensor nor to the list.
class AdvancedIndex {
 public:
  /// Throws IndexError for all that can be told without reading a tensor, and ValueError for one on
  /// another device.
  AdvancedIndex(const Tensor& x, std::span<const Index> indices);

  /// The basic list that gives the view.
  const std::vector<Index>& view() const { return view_; }
  /// Whether there is one array, and that is a mask.
  bool has_mask_alone() const { return arrays_.size() == 1 && arrays_[0].values.dtype() == bool_; }
  /// That mask, shaped to broadcast to the view.
  Tensor mask_over_view() &&;

  /// Waits for the device if there is a mask. Throws IndexError if the arrays do not broadcast.
  Lookup lookup() &&;

 private:
  struct Array {
    Tensor values;
    std::size_t axis;
    std::size_t view_axis;
    Known known = Known::nothing;
  };

  void find_arrays(std::span<const Index> indices, Device device);
  Array make_array(const Index& entry, Device device, std::size_t axis,
                   std::size_t view_axis) const;

  Shape shape_;
  std::vector<Index> view_;
  Shape view_shape_;
  std::vector<Array> arrays_;
  std::size_t place_ = 0;  ///< The axes of the result that come before those of the arrays.
};

}  // namespace trine::detail
