#include "gpu/routines/views.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace trine::detail::gpu {

std::int64_t max_span(const GpuBackend& backend, DType dtype) {
  // Short of 2^31, since a kernel's last tile may reach past the end before it is clamped.
  constexpr std::size_t max_index = (std::size_t{1} << 31U) - (std::size_t{1} << 16U);
  return static_cast<std::int64_t>(
      std::min(backend.max_window_bytes() / itemsize(dtype), max_index));
}

bool is_addressable(const GpuBackend& backend, const BufferView& view) {
  const Footprint range = footprint(view.shape, view.strides, view.offset);
  return range.last - range.first < max_span(backend, view.dtype);
}

BufferView sliced(BufferView view, std::size_t axis, std::int64_t begin, std::int64_t end) {
  view.offset += begin * view.strides[axis];
  view.shape[axis] = end - begin;
  return view;
}

std::int64_t middle(std::int64_t extent) {
  const auto grain = static_cast<std::int64_t>(
      std::bit_floor(static_cast<std::uint64_t>(std::clamp<std::int64_t>(extent / 4, 1, 256))));
  return round_up(extent / 2, grain);
}

BufferView with_axis(BufferView view, std::size_t axis, std::int64_t extent, std::int64_t stride) {
  view.shape.insert(view.shape.begin() + axis, extent);
  view.strides.insert(view.strides.begin() + axis, stride);
  return view;
}

BufferView transposed(BufferView view) {
  const std::size_t last = view.shape.size() - 1;
  std::swap(view.shape[last - 1], view.shape[last]);
  std::swap(view.strides[last - 1], view.strides[last]);
  return view;
}

bool is_packed(const BufferView& view, std::size_t axis, std::int64_t lanes) {
  for (std::size_t other = 0; other < view.shape.size(); ++other) {
    if (other != axis && view.shape[other] > 1 && view.strides[other] % lanes != 0) return false;
  }
  return view.strides[axis] == 1 && view.shape[axis] % lanes == 0 && view.offset % lanes == 0;
}

}  // namespace trine::detail::gpu
