// The kernel that scans chunks of lines.
#pragma once

#include <cstdint>
#include <string>

#include "gpu/kernel_builder.hpp"

namespace trine::detail::gpu {

/// How threads reach their runs. It does not change the order of the arithmetic.
enum class ScanAccess : std::uint8_t {
  direct,  ///< One element at a time, which suits threads that take neighbouring lines.
  packed,  ///< 16 bytes at a time, for aligned lines of neighbouring elements.
  staged,  ///< Through shared memory, so that a team reads and writes neighbours together.
};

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
  ScanAccess access = ScanAccess::direct;
  bool is_one_team = false;  ///< The whole group is one team, whose steps are then unrolled.

  std::string name() const;
  void build(KernelBuilder& builder) const;
};

/// The elements in a thread's run: one pack, so that each store of a subgroup fills its sectors.
constexpr std::uint32_t scan_run_length(DType dtype) { return vector_lanes(dtype); }

}  // namespace trine::detail::gpu
