#include "gpu/held_faults.hpp"

#include <atomic>
#include <mutex>
#include <utility>

#include "backend/linalg.hpp"
#include "gpu/driver.hpp"

namespace trine::detail::gpu {

namespace {

// A read throws one kind of fault, so a kind that has been thrown must not hide a new one. With no
// new kind the status stays, since later work may have set the same bit again.
std::uint32_t without_thrown_kinds(std::uint32_t status, std::uint32_t thrown) {
  constexpr std::uint32_t kinds = (1U << MatrixFault::first_entry_bit) - 1;
  const std::uint32_t rest = status & ~(thrown & kinds);
  return (rest & kinds) != 0 ? rest : status;
}

}  // namespace

class HeldFaults::HoldingFence final : public Fence {
 public:
  HoldingFence(HeldFaults& owner, Driver& driver, std::unique_ptr<Fence> fence)
      : owner_(owner), driver_(driver), fence_(std::move(fence)) {
    const std::lock_guard lock(owner_.mutex_);
    earlier_ = owner_.state_;
  }

  bool is_passed() override { return fence_->is_passed(); }
  const void* bytes() override { return fence_->bytes(); }

  std::uint32_t wait() override {
    const std::uint32_t own = fence_->wait() | earlier_.status;
    if (own == 0 || has_failed_.exchange(true)) return own;
    const std::uint32_t word = driver_.wait();
    const std::lock_guard lock(owner_.mutex_);
    State& held = owner_.state_;
    if (held.additions == earlier_.additions) held.status = 0;  // All of it is in `own`.
    held.add(word);
    held.status = without_thrown_kinds(held.status, own);
    return own;
  }

 private:
  HeldFaults& owner_;
  Driver& driver_;
  std::unique_ptr<Fence> fence_;
  State earlier_;
  std::atomic<bool> has_failed_ = false;
};

void HeldFaults::State::add(std::uint32_t more) {
  status |= more;
  if (more != 0) ++additions;
}

void HeldFaults::hold(std::uint32_t status) {
  const std::lock_guard lock(mutex_);
  state_.add(status);
}

std::uint32_t HeldFaults::take() {
  const std::lock_guard lock(mutex_);
  return std::exchange(state_.status, 0);
}

std::unique_ptr<Fence> HeldFaults::added_to(Driver& driver, std::unique_ptr<Fence> fence) {
  return std::make_unique<HoldingFence>(*this, driver, std::move(fence));
}

}  // namespace trine::detail::gpu
