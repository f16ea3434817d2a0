// Reading and writing a launch's arrays at a thread's points.
#pragma once

#include "gpu/lowering/points.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

/// A step's results: one for each lane, or a single one that serves them all.
using Lanes = Elements;
/// Those of a plan's steps, by position; empty for a step that has not run.
using Results = std::vector<Lanes>;

inline const Element& lane_of(const Lanes& values, std::size_t lane) {
  return values[values.size() == 1 ? 0 : lane];
}

/// Each access is recorded in full. The printer merges what arrays then have in common, such as the
/// products of their coordinates and strides, or a stencil's loads for neighbouring lanes.
class ArrayAccess {
 public:
  /// Declares the buffers and the arguments that the form's arrays need.
  ArrayAccess(Arguments& arguments, const Summary& summary, const Form& form);

  /// For a load or an iota.
  Lanes load(const Step& step, const Points& points) const;
  Lanes gather(const Step& step, const Points& points, const Lanes& indices) const;
  /// Runs all the stores of a level.
  void store(Level level, const Points& points, const Results& results) const;

 private:
  struct Array {
    Buffer buffer;
    Values strides;  // Set only where a multiplication is needed.
    Value iota_start;
    Value gather_extent;
    Value gather_stride;
  };

  void declare_buffer(Arguments& arguments, const Step& step);
  void declare_strides(Arguments& arguments, const Step& step);
  void declare_gather(Arguments& arguments, const Step& step);

  bool counts(const Step& step, std::size_t axis) const;
  Value offset(const Step& step, const Values& coordinates, Value start = {}) const;
  Value lane_offset(const Step& step, const Points& points, std::size_t lane) const;
  Value pack(const Step& step, const Points& points, Value start = {}) const;
  Buffer buffer(const Step& step, std::int32_t shift) const;

  void store_lanes(const Step& step, const Points& points, const Lanes& values) const;
  void store_records(const Step& anchor, const Points& points, const Results& results) const;
  void store_woven(const Step& anchor, const Points& points, std::size_t lane,
                   const Elements& fields) const;

  KernelBuilder& builder_;
  const Summary& summary_;
  const Form& form_;
  std::vector<Array> arrays_;
};

}  // namespace trine::detail::gpu
