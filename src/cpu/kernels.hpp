// The two kinds of kernel.
#pragma once

#include <atomic>
#include <memory>

#include "backend/backend.hpp"
#include "backend/settings.hpp"

namespace trine::detail::cpu {

/// Counts as compiled when it first runs, so that explain leaves the statistics alone.
class CountedKernel : public Kernel {
 protected:
  void count_launch() {
    count(counters.launches);
    if (!has_run_.load(std::memory_order_relaxed) && !has_run_.exchange(true))
      count(counters.compiles);
  }

 private:
  std::atomic<bool> has_run_{false};
};

/// For a plan with no reduce step.
std::unique_ptr<Kernel> make_map_kernel(const Plan& plan);
std::unique_ptr<Kernel> make_reduce_kernel(const Plan& plan);

}  // namespace trine::detail::cpu
