// A kernel while it is being formed.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "graph/capacity.hpp"
#include "graph/survey.hpp"

namespace trine::detail {

/// A node or an iota, as one job sees it: at each point of the job's space, the position
/// offset + dot(point, access).
struct Instance {
  enum class Role : std::uint8_t {
    load,
    iota,
    table,  ///< The array that one gather reads.
    computed,
  };

  Role role = Role::load;
  Level level = Level::element;
  bool is_term = false;    ///< It was made for an unrolled reduction.
  std::uint8_t stage = 0;  ///< As in Plan::stages.
  std::uint32_t job = 0;
  Node* node = nullptr;
  std::uint32_t access = 0;  ///< In Forming::accesses.
  std::int64_t offset = 0;
  std::uint32_t next = unset;  ///< Of the same node.
  /// In Forming::operands: one for each of the node's inputs, or for each term of an unrolled
  /// reduction.
  std::uint32_t first_operand = 0;
  std::uint32_t operand_count = 0;
  std::uint32_t output_access = unset;  ///< Set if the job may store it.
  std::uint32_t step = unset;
};

/// Its space has no axis of length 1.
struct Job {
  Backend* backend = nullptr;
  Shape space;
  AxisSet reduced = 0;
  bool reduces = false;
  bool is_row_plan = false;
  Usage usage;
  /// More buffers that it needs unless it is a row plan and its cut nodes vanish.
  std::size_t doubtful_buffers = 0;
  std::vector<std::uint32_t> instances;

  /// The row-major numbering of the points, or of the rows.
  Strides numbering(Level level) const {
    return numbering_over(level == Level::row ? ~reduced : ~AxisSet{0});
  }
  /// The row-major numbering along some axes, standing still along the rest.
  Strides numbering_over(AxisSet axes) const {
    Strides strides = space;
    std::int64_t stride = 1;
    for (std::size_t axis = space.size(); axis-- > 0;) {
      strides[axis] = has_axis(axes, axis) ? stride : 0;
      if (has_axis(axes, axis)) stride *= space[axis];
    }
    return strides;
  }
  std::int64_t size(Level level) const {
    std::int64_t count = 1;
    for (std::size_t axis = 0; axis < space.size(); ++axis) {
      if (level == Level::element || !has_axis(reduced, axis)) count *= space[axis];
    }
    return count;
  }
  std::int64_t row_length() const { return size(Level::element) / size(Level::row); }
};

/// The jobs of one survey, and what they are made of.
struct Forming {
  Survey& survey;

  std::vector<Job> jobs{};
  std::vector<Instance> instances{};
  std::vector<std::uint32_t> operands{};  ///< Instances; unset for a constant.
  std::vector<Strides> accesses{};

  std::span<const std::uint32_t> operands_of(const Instance& instance) const {
    return {operands.data() + instance.first_operand, instance.operand_count};
  }
};

}  // namespace trine::detail
