// Reading and writing one of a launch's arrays at a thread's points.
#pragma once

#include "gpu/lowering/points.hpp"

namespace trine::detail::gpu {

/// A step's results: one for each lane, or a single one that serves them all.
using Lanes = Elements;

inline const Element& lane_of(const Lanes& values, std::size_t lane) {
  return values[values.size() == 1 ? 0 : lane];
}

class ArrayAccess {
 public:
  /// Declares the buffer and the arguments that the step needs.
  ArrayAccess(Arguments& arguments, const Step& step, const Form& form);

  /// For a load or an iota.
  Lanes load(const Points& points) const;
  Lanes gather(const Points& points, const Lanes& indices) const;
  void store(const Points& points, const Lanes& values) const;

 private:
  Value offset(const Values& coordinates, Value start = {}) const;
  Value pack(const Points& points, Value start = {}) const;

  KernelBuilder& builder_;
  DType dtype_;
  Reach reach_;
  Buffer buffer_;
  Values strides_;  // Unset for the axes that a flat array needs no coordinates on.
  Value iota_start_;
  Value gather_extent_;
  Value gather_stride_;
};

}  // namespace trine::detail::gpu
