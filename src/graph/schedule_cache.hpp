// Remembering schedules, so that a loop is scheduled once.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "graph/schedule.hpp"
#include "graph/walk.hpp"

namespace trine::detail {

/// All that a schedule depends on: the ops, shapes and strides of a walk, and who still refers to
/// each node. Numbers, memory and the place where a block's views begin are left out.
class ScheduleKey {
 public:
  void describe(const Walk& walk);

  // These need the graph's lock.

  /// Null if no schedule is known for the key.
  const std::shared_ptr<const Schedule>& find() const;
  void remember(std::shared_ptr<const Schedule> schedule) const;

 private:
  std::vector<std::uint64_t> words_;  ///< The first size_ are in use.
  std::size_t size_ = 0;
  std::uint64_t hash_ = 0;
};

}  // namespace trine::detail
