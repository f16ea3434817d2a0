// Trying to compute a cut node, and the uncut ones behind it, in a given job.
#pragma once

#include <cstdint>

#include "graph/index_map.hpp"
#include "graph/job.hpp"

namespace trine::detail {

/// How a cut node's elements lie over a job's points or rows. With several copies, one of its axes
/// is not in the job's space, and each entry along it is an instance of its own.
struct Placement {
  Level level = Level::element;
  std::int64_t copies = 1;
  std::int64_t copy_stride = 1;  ///< That axis's stride in the node.
};

/// Unless it is committed, it leaves nothing behind.
class Attempt {
 public:
  enum class Outcome : std::uint8_t { fits, too_large, belongs_later, cannot_compose };

  /// `trusts_vanishing` leaves out of a row plan's buffers the nodes that may never be stored.
  Attempt(Forming& forming, std::uint32_t job, bool trusts_vanishing);
  Attempt(const Attempt&) = delete;
  Attempt& operator=(const Attempt&) = delete;
  ~Attempt();

  Outcome add(Node& root, Placement placement);
  void commit();

  /// Whether the job already had a large value that the node needs.
  bool shares_work() const { return shares_work_; }
  /// Whether it would compute something worth saving again at each step along the axis.
  bool repeats_work_along(std::size_t axis) const;
  // After cannot_compose.
  const Composition& failure() const { return failure_; }
  Node& failed_node() const { return *failed_node_; }

 private:
  void add_root(Placement placement, std::int64_t copy);
  void count_output(std::int64_t copies);
  void expand_map(std::uint32_t id);
  void expand_reduction(std::uint32_t id);
  std::uint32_t resolve(Instance wanted);
  std::uint32_t find(const Instance& wanted) const;
  std::uint32_t insert(Instance instance, Instance::Role role);
  Composition follow(const Strides& access, std::int64_t offset, Node& node, const Shape& shape,
                     const Strides& strides);
  std::uint32_t intern(const Strides& access);
  bool fits_limits(bool may_be_row_plan) const;
  void assign_stages();
  bool suits_row_plan() const;

  Forming& forming_;
  Job& job_;
  std::uint32_t job_index_;
  bool trusts_vanishing_;
  std::size_t first_instance_;
  std::size_t first_operand_;
  Usage usage_;
  std::size_t doubtful_buffers_;
  bool is_row_plan_;
  bool shares_work_ = false;
  bool is_committed_ = false;
  Node* root_ = nullptr;
  Outcome outcome_ = Outcome::fits;
  Composition failure_;
  Node* failed_node_ = nullptr;
};

}  // namespace trine::detail
