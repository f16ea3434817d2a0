// The kernel that scans chunks of lines.
#pragma once

#include <cstdint>
#include <string>

#include "gpu/kernel_builder.hpp"

namespace trine::detail::gpu {

/// All that the kernel's code depends on.
///
/// A line is what one scan runs over. A team of threads takes one chunk of a line, a tile at a
/// time, and each of its threads a run of neighbours in the tile.
///
/// Its buffers are `in` and `out`, both (outer, length, inner) unless `only_totals` is set; then
/// out is (outer, chunks, inner). Otherwise two inputs follow: what precedes each chunk after the
/// first, as (outer, chunks - 1, inner), and the seed that precedes the first, as (inner). Its
/// arguments are the number of chunks in all lines, inner, the chunks in a line, the length, the
/// length of a chunk, the logarithms of the team's size and stride, and whether there is a seed.
struct ScanKernel {
  static constexpr std::uint32_t group_size = 256;

  Reduction reduction = Reduction::sum;
  DType dtype = float32;
  bool only_totals = false;  ///< For whole chunks only.
  bool in_packs = false;     ///< For aligned lines of neighbouring elements only.

  std::uint32_t run_length() const { return itemsize(dtype) == 4 ? 8 : 4; }
  std::string name() const;
  void build(KernelBuilder& builder) const;
};

}  // namespace trine::detail::gpu
