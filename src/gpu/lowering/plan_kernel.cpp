#include "gpu/lowering/plan_kernel.hpp"

#include <algorithm>
#include <utility>

#include "gpu/lowering/route.hpp"
#include "gpu/lowering/wide_gather.hpp"

namespace trine::detail::gpu {

namespace {

constexpr std::size_t max_routes = 32;

class PlanKernel final : public Kernel {
 public:
  PlanKernel(GpuBackend& backend, const Plan& plan)
      : backend_(backend), variants_(std::make_shared<Variants>(backend, plan)) {}

  void run(const Launch& launch) override {
    if (const std::shared_ptr<Route> found = route(launch)) {
      found->run(launch);
    } else {
      run_with_wide_gather(backend_, plan(), launch, wide_gather(launch));
    }
  }

  bool is_compiled(const Launch& launch) override {
    const std::shared_ptr<Route> found = route(launch);
    return found == nullptr || found->is_compiled();
  }

  void compile(const Launch& launch) override {
    if (const std::shared_ptr<Route> found = route(launch)) found->compile();
  }

  std::string source(const Launch& launch) override {
    const std::shared_ptr<Route> found = route(launch);
    return found ? found->source() : "// A gather from one window of its table after another\n";
  }

 private:
  struct Remembered {
    std::uint64_t hash = 0;
    std::shared_ptr<Route> route;
  };

  const Plan& plan() const { return variants_->summary().plan; }

  // The position of the first one, or the number of steps.
  std::size_t wide_gather(const Launch& launch) const {
    const auto found = std::ranges::find_if(plan().steps, [&](const Step& step) {
      return is_wide_gather(variants_->summary(), launch, step, backend_.max_window_bytes());
    });
    return static_cast<std::size_t>(found - plan().steps.begin());
  }

  // Null if the launch has a wide gather, which runs as other plans.
  std::shared_ptr<Route> route(const Launch& launch) {
    const std::uint64_t hash = Route::hash(launch);
    std::unique_lock lock(mutex_);
    for (const Remembered& known : routes_) {
      if (known.hash == hash && known.route->serves(launch)) return known.route;
    }
    lock.unlock();
    if (wide_gather(launch) < plan().steps.size()) return nullptr;
    const auto find = [&](const Plan& derived) {
      return static_cast<PlanKernel&>(*backend_.Backend::kernel(derived)).variants_;
    };
    auto fresh =
        std::make_shared<Route>(backend_, launch, plan_passes(backend_, variants_, launch, find));
    Remembered entry{hash, fresh};  // An evicted one is destroyed after the lock is released.
    const std::scoped_lock again(mutex_);
    if (routes_.size() < max_routes) routes_.emplace_back();
    std::swap(routes_[added_++ % max_routes], entry);
    return fresh;
  }

  GpuBackend& backend_;
  std::shared_ptr<Variants> variants_;
  std::mutex mutex_;
  std::vector<Remembered> routes_;
  std::size_t added_ = 0;
};

}  // namespace

std::unique_ptr<Kernel> make_plan_kernel(GpuBackend& backend, const Plan& plan) {
  return std::make_unique<PlanKernel>(backend, plan);
}

}  // namespace trine::detail::gpu
