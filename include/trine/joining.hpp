// Joining tensors and taking them apart. A bad axis or shape throws ValueError.
#pragma once

#include <initializer_list>
#include <optional>
#include <vector>

#include "trine/export.hpp"
#include "trine/tensor.hpp"

namespace trine {

/// The tensors end to end along an axis, in their promoted dtype. With std::nullopt for the axis
/// they are flattened first.
TRINE_API Tensor concat(std::vector<Tensor> tensors, std::optional<Axis> axis = 0);
/// Tensors of one shape along a new axis.
TRINE_API Tensor stack(std::vector<Tensor> tensors, Axis axis = 0);
/// concat along axis 1, or along axis 0 for vectors.
TRINE_API Tensor hstack(std::vector<Tensor> tensors);
/// concat along axis 0, vectors counting as rows.
TRINE_API Tensor vstack(std::vector<Tensor> tensors);

/// Where to split: a number of pieces, or a list of the positions between them.
class Sections {
 public:
  /// From a number of pieces, or from positions.
  template <detail::Integer T>
  Sections(T count) : list_(count), is_count_(true) {}
  Sections(std::initializer_list<AnyInteger> positions) : list_(positions) {}
  template <detail::IntegerRange Range>
  Sections(const Range& positions) : list_(positions) {}

  /// Whether it was made from a number.
  bool is_count() const { return is_count_; }
  /// The count alone, or the positions.
  const Shape& list() const { return list_; }

 private:
  Shape list_;
  bool is_count_ = false;
};

// These return views.

/// One tensor for each index along the axis, which is dropped.
TRINE_API std::vector<Tensor> unstack(Tensor x, Axis axis = 0);
/// A number of pieces must divide the axis.
TRINE_API std::vector<Tensor> split(Tensor x, const Sections& sections, Axis axis = 0);
/// As split, but the first pieces may be one longer than the rest.
TRINE_API std::vector<Tensor> array_split(Tensor x, const Sections& sections, Axis axis = 0);

}  // namespace trine
