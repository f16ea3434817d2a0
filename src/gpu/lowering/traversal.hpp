// How the threads of a launch share out its space.
//
// The space has two groups of axes, the rows and the swept axes, each numbered as one flat range.
// A team of threads takes a row and loops over the swept axes, which for a reduction are the
// reduced ones. A map has none, unless it reads a transposed array: it then sweeps that array's
// contiguous axis, so that each group covers a tile. Along one of the two groups a thread handles
// several points at once, its lanes.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backend/plan.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

inline constexpr std::uint32_t plan_group_size = 256;

/// Where a thread's lanes lie.
enum class Spacing : std::uint8_t {
  adjacent,  ///< Side by side. They may pass the end of the last axis, or of the range.
  aligned,   ///< Side by side, on a last axis whose extent is a multiple of their number.
  spread,    ///< With the lanes of the neighbouring threads between them.
};

/// How an array is accessed for a thread's lanes.
enum class Reach : std::uint8_t {
  scattered,  ///< One element at a time.
  repeated,   ///< One element serves them all.
  packed,     ///< As one pack.
  flat,       ///< As one pack, whose number needs no coordinates.
};

/// All that a kernel's code depends on, besides its plan.
struct Form {
  std::uint8_t row_axes = 1;
  std::uint8_t swept_axes = 0;
  bool lanes_sweep = false;  ///< Whether the lanes lie along the swept axes, and not the rows.
  bool is_partial = false;   ///< Whether it stores its accumulators in place of the row steps.
  std::uint8_t lanes = 1;
  std::uint8_t unroll = 1;
  Spacing spacing = Spacing::adjacent;
  std::vector<Reach> reaches;  ///< For each array.

  std::string key() const;
};

/// The numbers that a kernel takes as arguments.
struct Geometry {
  std::int64_t team_size = 1;    ///< A power of two.
  bool team_is_strided = false;  ///< Whether neighbouring threads have different rows.
  std::int64_t row_blocks = 1;   ///< The groups that it takes to cover the rows.
  std::int64_t parts = 1;        ///< The groups that share one row's sweep.
  std::int64_t part_length = 1;
  std::int64_t first_part = 0;  ///< Of this piece, among the parts of all that share its rows.

  std::int64_t groups() const { return row_blocks * parts; }
};

struct Traversal {
  Launch launch;  ///< With its axes arranged as the form says.
  Form form;
  Geometry geometry;
};

/// Puts the row axes in the order in which the launch's most important array is laid out.
void order_rows(const Summary& summary, Launch& launch);

/// The way to run a launch of at most 2^30 points. It keeps the rows' numbering of a reduction,
/// and depends on the shape and the layouts alone.
Traversal choose_traversal(const Summary& summary, Launch launch);

}  // namespace trine::detail::gpu
