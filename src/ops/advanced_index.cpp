#include "ops/advanced_index.hpp"

#include <algorithm>
#include <functional>
#include <utility>
#include <variant>

#include "core/text.hpp"
#include "ops/indexing.hpp"
#include "ops/map.hpp"
#include "ops/nonzero.hpp"
#include "trine/creation.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine::detail {

namespace {

constexpr std::string_view index_name = "index";

template <class Kind>
bool is(const Index& entry) {
  return std::holds_alternative<Kind>(entry.value);
}

bool is_array(const Index& entry) { return !is_basic({&entry, 1}); }

// The axes of the indexed tensor that an entry names.
std::size_t named_axes(const Index& entry) {
  if (is<Ellipsis>(entry) || is<NewAxis>(entry)) return 0;
  const auto* tensor = std::get_if<Tensor>(&entry.value);
  return tensor != nullptr && tensor->dtype() == bool_ ? tensor->shape().size() : 1;
}

// An array leaves its axes whole. A 0-d mask is one of length 1 over a new axis.
std::vector<Index> basic_list(std::span<const Index> indices) {
  std::vector<Index> list;
  for (const Index& entry : indices) {
    if (!is_array(entry)) {
      list.push_back(entry);
    } else if (named_axes(entry) == 0) {
      list.emplace_back(newaxis);
    } else {
      list.resize(list.size() + named_axes(entry), whole);
    }
  }
  return list;
}

Tensor with_trailing_axes(Tensor x, std::size_t count) {
  Shape shape = x.shape();
  shape.resize(shape.size() + count, 1);
  return reshape(std::move(x), shape);
}

// As broadcast_into, with the error that NumPy gives.
void broadcast_indices(Shape& block, const Shape& shape) {
  for (std::size_t back = 1; back <= std::min(block.size(), shape.size()); ++back) {
    const std::int64_t a = block[block.size() - back];
    const std::int64_t b = shape[shape.size() - back];
    if (a != b && a != 1 && b != 1) {
      fail<IndexError>(index_name, "indices of shapes ", block, " and ", shape,
                       " do not broadcast");
    }
  }
  broadcast_into(index_name, block, shape);
}

}  // namespace

AdvancedIndex::AdvancedIndex(const Tensor& x, std::span<const Index> indices)
    : shape_(x.shape()), view_(basic_list(indices)), view_shape_(indexed_layout(x, view_).shape) {
  find_arrays(indices, x.device());
}

void AdvancedIndex::find_arrays(std::span<const Index> indices, Device device) {
  std::size_t unnamed = shape_.size();
  for (const Index& entry : indices) unnamed -= named_axes(entry);
  std::size_t axis = 0;
  std::size_t view_axis = 0;
  std::size_t groups = 0;  // Runs of neighbouring arrays and integers.
  bool was_picking = false;
  for (const Index& entry : indices) {
    const bool is_picking = is_array(entry) || is<std::int64_t>(entry);
    if (is_picking && !was_picking) place_ = groups++ == 0 ? view_axis : 0;
    was_picking = is_picking;
    if (is_array(entry)) arrays_.push_back(make_array(entry, device, axis, view_axis));
    axis += is<Ellipsis>(entry) ? unnamed : named_axes(entry);
    if (is<Ellipsis>(entry)) {
      view_axis += unnamed;
    } else if (!is<std::int64_t>(entry)) {
      view_axis += std::max<std::size_t>(named_axes(entry), 1);
    }
  }
}

AdvancedIndex::Array AdvancedIndex::make_array(const Index& entry, Device device, std::size_t axis,
                                               std::size_t view_axis) const {
  if (const auto* given = std::get_if<std::vector<std::int64_t>>(&entry.value)) {
    std::vector<std::int64_t> positions = *given;
    for (std::int64_t& position : positions) {
      check_index(index_name, position, shape_, axis);
      if (position < 0) position += shape_[axis];
    }
    const bool rises =
        std::ranges::adjacent_find(positions, std::greater_equal()) == positions.end();
    const DType dtype = position_dtype(index_name, device, {0, shape_[axis]});
    return {array(positions, {dtype, device}), axis, view_axis,
            rises ? Known::distinct : Known::not_negative};
  }
  Tensor values = is<Tensor>(entry)
                      ? std::get<Tensor>(entry.value)
                      : array(std::get<std::vector<bool>>(entry.value), {.device = device});
  require_same_device(index_name, device, values.device());
  if (kind_of(values.dtype()) > Kind::integer) {
    fail<IndexError>(index_name, "a tensor of indices holds integers or bools, not ",
                     values.dtype());
  }
  if (values.dtype() == bool_) {
    const Shape masked = std::span(shape_).subspan(axis, values.shape().size());
    // As in NumPy and the Array API standard, an axis of length 0 matches any.
    const auto fits = [](std::int64_t given, std::int64_t own) {
      return given == own || given == 0;
    };
    if (!std::ranges::equal(values.shape(), masked, fits)) {
      fail<IndexError>(index_name, "a mask of shape ", values.shape(), " does not match shape ",
                       shape_, " from axis ", axis);
    }
    if (values.size() == 0) values = zeros(masked, {bool_, device});
    if (values.ndim() == 0) values = ravel(std::move(values));
  }
  return {std::move(values), axis, view_axis};
}

Tensor AdvancedIndex::mask_over_view() && {
  Array& mask = arrays_[0];
  const std::size_t after = view_shape_.size() - mask.view_axis - mask.values.shape().size();
  return with_trailing_axes(std::move(mask.values), after);
}

Lookup AdvancedIndex::lookup() && {
  Shape block;
  Shape kept;  // The axes of the view that no array picks along.
  std::vector<std::size_t> axis_counts;
  std::size_t next = 0;
  for (Array& entry : arrays_) {
    const bool is_mask = entry.values.dtype() == bool_;
    axis_counts.push_back(is_mask ? entry.values.shape().size() : 1);
    for (; next < entry.view_axis; ++next) kept.push_back(static_cast<std::int64_t>(next));
    next += axis_counts.back();
    if (is_mask) {
      entry.values = nonzero_positions(index_name, std::move(entry.values));
      entry.known = Known::distinct;
    }
    broadcast_indices(block, entry.values.shape());
  }
  for (; next < view_shape_.size(); ++next) kept.push_back(static_cast<std::int64_t>(next));

  Lookup lookup;
  lookup.view = std::move(view_);
  const auto keep = [&](std::span<const std::int64_t> axes) {
    for (const std::int64_t axis : axes) {
      lookup.add_axis(view_shape_[static_cast<std::size_t>(axis)], axis);
    }
  };
  keep(std::span(kept).first(place_));
  for (const std::int64_t extent : block) lookup.add_axis(extent);
  keep(std::span(kept).subspan(place_));
  checked_size(index_name, lookup.shape);
  if (element_count(block) == 0) return lookup;

  for (std::size_t k = 0; k < arrays_.size(); ++k) {
    Array& entry = arrays_[k];
    Tensor indices = with_trailing_axes(std::move(entry.values), kept.size() - place_);
    Subscript subscript = entry.known == Known::nothing
                              ? make_subscript(index_name, std::move(indices), shape_, entry.axis)
                              : Subscript{.indices = std::move(indices), .known = entry.known};
    subscript.axis = entry.view_axis;
    subscript.axis_count = axis_counts[k];
    lookup.subscripts.push_back(std::move(subscript));
  }
  return lookup;
}

}  // namespace trine::detail
