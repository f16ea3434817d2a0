// The reduce steps that one sweep feeds.
#pragma once

#include <span>

#include "gpu/lowering/array_access.hpp"

namespace trine::detail::gpu {

/// For each row lane, the state of each reduce step.
using Accumulators = std::vector<Accumulator>;

class Reductions {
 public:
  Reductions(const Summary& summary, std::uint8_t sweep, std::size_t row_lanes);

  bool empty() const { return positions_.empty(); }
  Accumulators identities(KernelBuilder& builder) const;
  /// What they take in at one swept lane.
  Accumulators operands(const Results& results, std::size_t swept_lane) const;
  Accumulators merge(Accumulators a, const Accumulators& b) const;
  Accumulators merge_as_tree(std::span<const Accumulators> terms) const;
  /// Gives the steps their results.
  void finish(const Accumulators& totals, Results& results) const;

 private:
  std::size_t position(std::size_t accumulator) const {
    return positions_[accumulator % positions_.size()];
  }

  const std::vector<Step>& steps_;
  std::vector<std::size_t> positions_;
  std::size_t count_ = 0;  // Of accumulators.
};

}  // namespace trine::detail::gpu
