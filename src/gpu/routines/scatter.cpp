// Halves a scatter until one launch can take each piece, and picks the kernels for it.
#include <algorithm>
#include <utility>

#include "gpu/routines/routines.hpp"
#include "gpu/routines/scatter_piece.hpp"
#include "gpu/routines/views.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::size_t item_axis = 1;

// Elements of 8 and 16 bytes are moved, and so indexed, as several words.
bool fits(const GpuBackend& backend, const BufferView& view) {
  const Footprint range = footprint(view.shape, view.strides, 0);
  const auto words = static_cast<std::int64_t>(itemsize(view.dtype) / 4);
  return is_addressable(backend, view) &&
         (range.last - range.first + 1) * words <= max_span(backend, uint32);
}

void run_piece(GpuBackend& backend, const ScatterPiece& piece);

// Earlier items go first, so that later ones replace them.
void halve_values(GpuBackend& backend, const ScatterPiece& piece, std::size_t axis) {
  const std::int64_t extent = piece.values.shape[axis];
  for (const auto& [begin, end] :
       {std::pair(std::int64_t{0}, middle(extent)), std::pair(middle(extent), extent)}) {
    ScatterPiece half = piece;
    half.values = sliced(piece.values, axis, begin, end);
    if (axis == item_axis) {
      half.positions = sliced(piece.positions, 0, begin, end);
    } else {
      half.target = sliced(piece.target, axis, begin, end);
    }
    run_piece(backend, half);
  }
}

void halve_target(GpuBackend& backend, const ScatterPiece& piece) {
  const std::size_t axis = widest_axis(piece.target);
  if (axis != item_axis) {
    halve_values(backend, piece, axis);
    return;
  }
  const std::int64_t extent = piece.target.shape[axis];
  ScatterPiece half = piece;
  half.target = sliced(piece.target, axis, 0, middle(extent));
  run_piece(backend, half);
  half.target = sliced(piece.target, axis, middle(extent), extent);
  half.first += middle(extent);
  run_piece(backend, half);
}

void run_piece(GpuBackend& backend, const ScatterPiece& piece) {
  const BufferView& values = piece.values;
  // The kernels' own arrays take up to four words an item, and an eighth of the values' number.
  const std::int64_t most_items = max_span(backend, uint32) / 4;
  const std::int64_t most_values =
      std::min(8 * max_span(backend, values.dtype), std::int64_t{1} << 30U);
  if (piece.positions.size() > most_items) {
    halve_values(backend, piece, item_axis);
  } else if (!fits(backend, values)) {
    halve_values(backend, piece, widest_axis(values));
  } else if (values.size() > most_values) {
    const auto longest = std::ranges::max_element(values.shape) - values.shape.begin();
    halve_values(backend, piece, static_cast<std::size_t>(longest));
  } else if (!fits(backend, piece.target)) {
    halve_target(backend, piece);
  } else if (!piece.reduction) {
    replace_entries(backend, piece);
  } else if (piece.reduction == Reduction::sum &&
             (values.dtype == int32 || values.dtype == uint32)) {
    add_atomically(backend, piece);
  } else {
    combine_sorted(backend, piece);
  }
}

}  // namespace

void scatter(GpuBackend& backend, const Scatter& job) { run_piece(backend, {job}); }

}  // namespace trine::detail::gpu
