// Cutting a launch into pieces that a kernel can index with 32 bits and a device can bind.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

/// The most elements of `dtype` from the lowest to the highest that one piece may touch.
std::int64_t max_span(DType dtype, std::size_t window_bytes);

/// The positions that an array touches, wherever a gather's index may lead.
Footprint array_footprint(const Shape& extents, const ArrayArgument& array);

/// Whether what the array touches for one row is too wide for a piece.
bool has_wide_rows(const Launch& launch, const Step& step, std::size_t window_bytes);

/// The extents of the largest pieces. Where they cut the reduced axes, they have few enough rows
/// for the partial results to be bound too. Each gather's own span must be at most half of
/// max_span. A row plan keeps whole rows, so none of its arrays may have wide ones.
Shape tile_extents(const Summary& summary, const Launch& launch, std::size_t window_bytes);

/// The launch cut along the axes from `first` up to `end`, in row-major order.
std::vector<Launch> cut(const Launch& launch, const Shape& tile, std::size_t first,
                        std::size_t end);

}  // namespace trine::detail::gpu
