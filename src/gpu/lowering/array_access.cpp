#include "gpu/lowering/array_access.hpp"

#include <bit>

namespace trine::detail::gpu {

ArrayAccess::ArrayAccess(Arguments& arguments, const Step& step, const Form& form)
    : builder_(arguments.builder()), dtype_(step.dtype), reach_(form.reaches[step.slot]) {
  const std::size_t slot = step.slot;
  const auto field = [&](Type type, std::int64_t ArrayArgument::* member) {
    return arguments.add(type, [slot, member](const Traversal& traversal) {
      return traversal.launch.arrays[slot].*member;
    });
  };
  Type stride_type = Type::u32;
  if (step.kind == StepKind::iota) {
    stride_type = scalar::register_type(dtype_);
    iota_start_ = field(stride_type, &ArrayArgument::offset);
  } else {
    buffer_ = step.kind == StepKind::store ? builder_.output(dtype_) : builder_.input(dtype_);
  }
  if (step.kind == StepKind::gather) {
    const bool is_wide = builder_.target().has_64_bits;
    gather_extent_ = field(is_wide ? Type::i64 : Type::i32, &ArrayArgument::gather_extent);
    gather_stride_ = field(Type::u32, &ArrayArgument::gather_stride);
  }
  strides_.resize(form.row_axes + (step.level == Level::row ? 0U : form.swept_axes));
  for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
    const bool has_lanes = (axis >= form.row_axes) == form.lanes_sweep;
    if (reach_ == Reach::flat && has_lanes) continue;
    strides_[axis] = arguments.add(stride_type, [slot, axis](const Traversal& traversal) {
      return traversal.launch.arrays[slot].strides[axis];
    });
  }
}

Lanes ArrayAccess::load(const Points& points) const {
  const auto lanes = static_cast<std::uint32_t>(points.lanes());
  if (reach_ >= Reach::packed) return buffer_.load_pack(pack(points), lanes, points.valid);
  Lanes values;
  for (std::size_t lane = 0; lane < (reach_ == Reach::repeated ? 1 : lanes); ++lane) {
    const Value place = offset(points.coordinates[lane], iota_start_);
    values.push_back(iota_start_.is_set() ? Element{dtype_, place} : buffer_.load(place));
  }
  return values;
}

Lanes ArrayAccess::gather(const Points& points, const Lanes& indices) const {
  Lanes starts;
  for (std::size_t lane = 0; lane < indices.size(); ++lane) {
    builder_.mask_faults(points.exists[lane]);
    const Value position = scalar::check_index(indices[lane].real, gather_extent_).position;
    starts.push_back({uint32, convert(position, Type::u32) * gather_stride_});
  }
  builder_.mask_faults({});
  const auto lanes = static_cast<std::uint32_t>(points.lanes());
  if (reach_ == Reach::packed && starts.size() == 1) {
    return buffer_.load_pack(pack(points, starts[0].real), lanes);
  }
  Lanes values;
  for (std::size_t lane = 0; lane < (reach_ == Reach::repeated ? starts.size() : lanes); ++lane) {
    values.push_back(buffer_.load(offset(points.coordinates[lane], lane_of(starts, lane).real)));
  }
  return values;
}

void ArrayAccess::store(const Points& points, const Lanes& values) const {
  if (reach_ >= Reach::packed) {
    const Elements all = values.size() == 1 ? Elements(points.lanes(), values[0]) : values;
    builder_.when(points.exists[0], [&] { buffer_.store_pack(pack(points), all, points.valid); });
    return;
  }
  for (std::size_t lane = 0; lane < points.lanes(); ++lane) {
    builder_.when(points.exists[lane],
                  [&] { buffer_.store(offset(points.coordinates[lane]), lane_of(values, lane)); });
  }
}

// Unset if there is nothing to add up.
Value ArrayAccess::offset(const Values& coordinates, Value start) const {
  for (std::size_t axis = 0; axis < strides_.size(); ++axis) {
    if (!strides_[axis].is_set()) continue;
    const Value term = convert(coordinates[axis], strides_[axis].type()) * strides_[axis];
    start = start.is_set() ? start + term : term;
  }
  return start;
}

Value ArrayAccess::pack(const Points& points, Value start) const {
  const Value elements = offset(points.coordinates[0], start);
  if (!elements.is_set()) return points.pack;
  // The shift is signed because strides may be negative.
  const Value packs =
      bitcast(bitcast(elements, Type::i32) >> std::countr_zero(points.lanes()), Type::u32);
  return reach_ == Reach::flat ? packs + points.pack : packs;
}

}  // namespace trine::detail::gpu
