#include "ops/indexing.hpp"

#include <algorithm>
#include <utility>

#include "core/text.hpp"
#include "ops/advanced_index.hpp"
#include "ops/map.hpp"
#include "ops/rules/rules.hpp"
#include "trine/error.hpp"
#include "trine/selection.hpp"

namespace trine {

using namespace detail;

namespace {

struct Run {
  std::int64_t first;
  std::int64_t length;
};

// Python's rule, written so that no bound or step can overflow.
Run resolve(const Slice& range, std::int64_t extent) {
  if (range.step == 0) fail<IndexError>("index", "a slice's step must not be 0");
  const bool rises = range.step > 0;
  const std::int64_t lowest = rises ? 0 : -1;
  const std::int64_t highest = rises ? extent : extent - 1;
  const auto place = [&](std::optional<std::int64_t> bound, std::int64_t open) {
    if (!bound) return open;
    return std::clamp(*bound < 0 ? *bound + extent : *bound, lowest, highest);
  };
  const std::int64_t first = place(range.start, rises ? lowest : highest);
  const std::int64_t distance = place(range.stop, rises ? highest : lowest) - first;
  if (rises ? distance <= 0 : distance >= 0) return {0, 0};
  return {first, (distance - (rises ? 1 : -1)) / range.step + 1};
}

template <class... Kinds>
std::size_t count_of(std::span<const Index> indices) {
  return static_cast<std::size_t>(std::ranges::count_if(indices, [](const Index& entry) {
    return (std::holds_alternative<Kinds>(entry.value) || ...);
  }));
}

}  // namespace

Index::Index(Slice range) : value(range) {}
Index::Index(Whole /*tag*/) : value(Slice{}) {}
Index::Index(Ellipsis tag) : value(tag) {}
Index::Index(NewAxis tag) : value(tag) {}
Index::Index(Tensor tensor) : value(std::move(tensor)) {}
Index::Index(std::vector<bool> mask) : value(std::move(mask)) {}

bool detail::is_basic(std::span<const Index> indices) {
  return count_of<std::int64_t, Slice, Ellipsis, NewAxis>(indices) == indices.size();
}

Layout detail::indexed_layout(const Tensor& x, std::span<const Index> indices) {
  const Shape& shape = x.shape();
  const Strides& strides = TensorAccess::strides(x);
  const std::size_t named = count_of<std::int64_t, Slice>(indices);
  if (named > shape.size()) {
    fail<IndexError>("index", named, " indices are too many for shape ", shape);
  }
  if (count_of<Ellipsis>(indices) > 1) fail<IndexError>("index", "there may be only one ellipsis");

  Layout layout{{}, {}, TensorAccess::offset(x)};
  const auto add_axis = [&](std::int64_t extent, std::int64_t stride) {
    layout.shape.push_back(extent);
    layout.strides.push_back(stride);
  };
  std::size_t axis = 0;
  const auto keep_axes = [&](std::size_t count) {
    for (; count > 0; --count, ++axis) add_axis(shape[axis], strides[axis]);
  };
  for (const Index& entry : indices) {
    if (const auto* position = std::get_if<std::int64_t>(&entry.value)) {
      if (*position < -shape[axis] || *position >= shape[axis]) {
        fail<IndexError>("index", *position, " is out of range for axis ", axis, " of shape ",
                         shape);
      }
      layout.offset += (*position < 0 ? *position + shape[axis] : *position) * strides[axis];
      ++axis;
    } else if (const auto* range = std::get_if<Slice>(&entry.value)) {
      const Run run = resolve(*range, shape[axis]);
      layout.offset += run.first * strides[axis];
      add_axis(run.length, strides[axis] * (run.length > 1 ? range->step : 1));
      ++axis;
    } else if (std::holds_alternative<NewAxis>(entry.value)) {
      add_axis(1, 0);
    } else {
      keep_axes(shape.size() - named);
    }
  }
  keep_axes(shape.size() - axis);
  checked_size("index", layout.shape);
  return layout;
}

Layout detail::row_major_part(const Tensor& x, std::span<const Index> indices) {
  return indexed_layout(TensorAccess::blank(x.shape(), x.dtype(), x.device()), indices);
}

bool detail::picks_everything(const Tensor& x, std::span<const Index> indices,
                              const Layout& layout) {
  return element_count(layout.shape) == x.size() &&
         std::ranges::none_of(indices, [](const Index& entry) {
           const auto* range = std::get_if<Slice>(&entry.value);
           return range != nullptr && range->step < 0;
         });
}

Tensor index(Tensor x, std::span<const Index> indices) {
  if (!is_basic(indices)) {
    AdvancedIndex list(x, indices);
    const auto* mask = std::get_if<Tensor>(&indices[0].value);
    if (indices.size() == 1 && mask != nullptr && mask->dtype() == bool_ &&
        mask->shape() == x.shape()) {
      return masked_select(std::move(x), *mask);
    }
    return read_at("index", std::move(x), std::move(list).lookup());
  }
  Layout layout = indexed_layout(x, indices);
  const Coverage coverage =
      picks_everything(x, indices, layout) ? Coverage::whole : Coverage::shifted;
  if (!is_traced(x)) return view(std::move(x), std::move(layout), coverage);
  Layout logical = row_major_part(x, indices);
  return traced_view(std::move(x), std::move(layout), std::move(logical), coverage);
}

}  // namespace trine
