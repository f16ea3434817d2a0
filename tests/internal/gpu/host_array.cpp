#include "host_array.hpp"

#include <algorithm>

namespace trine::detail {

namespace {

void flip_axis(Layout& layout, std::size_t axis) {
  layout.offset += (layout.shape[axis] - 1) * layout.strides[axis];
  layout.strides[axis] = -layout.strides[axis];
}

Layout layout_of(const Shape& shape, Order order) {
  if (shape.empty()) return {shape, {}, order == Order::shifted ? 1 : 0};
  const std::size_t last = shape.size() - 1;
  Shape stored = shape;
  if (order == Order::padded || order == Order::flipped) {
    stored[last] = round_up<std::int64_t>(shape[last] + 1, 16);
  }
  if (order == Order::stepped) stored[last] *= 3;
  if (order == Order::same_rows) stored[0] = 1;
  if (order == Order::same_columns) stored[last] = 1;
  if (order == Order::one_element) std::ranges::fill(stored, 1);
  if (order == Order::transposed) std::ranges::reverse(stored);
  Layout layout{shape, contiguous_strides(stored), order == Order::shifted ? 1 : 0};
  if (order == Order::transposed) std::ranges::reverse(layout.strides);
  for (std::size_t axis = 0; order >= Order::same_rows && axis <= last; ++axis) {
    if (stored[axis] == 1) layout.strides[axis] = 0;
  }
  if (order == Order::flipped) flip_axis(layout, 0);
  if (order == Order::stepped) {
    layout.strides[last] = 3;
    flip_axis(layout, last);
  }
  return layout;
}

}  // namespace

void for_each_index(const Shape& shape, const std::function<void(const Shape&)>& visit) {
  Shape index;
  index.resize(shape.size());
  for (std::int64_t left = element_count(shape); left > 0; --left) {
    visit(index);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      if (++index[axis] < shape[axis]) break;
      index[axis] = 0;
    }
  }
}

HostArray::HostArray(Backend& backend, DType dtype, const Shape& shape, Order order,
                     std::mt19937& random, int lowest, int highest)
    : backend_(backend), layout_(layout_of(shape, order)) {
  constexpr std::int64_t margin = 19;
  block_ = backend.allocate(dtype, footprint(shape, layout_.strides, layout_.offset).last + margin);
  values_.resize(static_cast<std::size_t>(block_.size()));
  const std::size_t size = itemsize(dtype);
  const std::size_t choices = dtype == bool_ ? 2 : static_cast<std::size_t>(highest - lowest) + 1;
  std::vector<std::byte> encoded(choices * size);
  for (std::size_t i = 0; i < choices; ++i) {
    write_element("test", lowest + static_cast<int>(i), dtype, &encoded[i * size]);
  }
  std::vector<std::byte> bytes(values_.size() * size);
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const std::size_t choice = random() % choices;
    values_[i] = lowest + static_cast<std::int64_t>(choice);
    std::copy_n(&encoded[choice * size], size, &bytes[i * size]);
  }
  backend.upload(*block_.storage, bytes.data(), bytes.size());
}

ArrayArgument HostArray::argument() const {
  return {.storage = block_.storage.get(), .offset = layout_.offset, .strides = layout_.strides};
}

std::int64_t& HostArray::operator[](const Shape& index) {
  std::int64_t place = layout_.offset;
  for (std::size_t axis = 0; axis < layout_.shape.size(); ++axis) {
    place += index[axis] * layout_.strides[axis];
  }
  return values_[static_cast<std::size_t>(place)];
}

testing::AssertionResult HostArray::matches_device() const {
  const std::size_t size = itemsize(dtype());
  std::vector<std::byte> bytes(values_.size() * size);
  backend_.download(*block_.storage, 0, bytes.data(), bytes.size());
  for (std::size_t i = 0; i < values_.size(); ++i) {
    const Scalar found = read_element(dtype(), &bytes[i * size]);
    if (found.real() != static_cast<double>(values_[i]) || found.imag() != 0) {
      return testing::AssertionFailure() << "place " << i << " of " << values_.size() << " holds "
                                         << found.real() << ", not " << values_[i];
    }
  }
  return testing::AssertionSuccess();
}

}  // namespace trine::detail
