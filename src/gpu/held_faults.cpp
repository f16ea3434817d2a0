#include "gpu/held_faults.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <utility>

#include "backend/linalg.hpp"
#include "core/brief_mutex.hpp"

namespace trine::detail::gpu {

namespace {

struct HeldFaults {
  std::uint32_t status = 0;
  std::uint64_t additions = 0;

  void add(std::uint32_t more) {
    status |= more;
    if (more != 0) ++additions;
  }
};

struct HeldFaultTable {
  // Never destroyed: a read may run in the destructor of any static object.
  static HeldFaultTable& instance() {
    static auto* const table = new HeldFaultTable;
    return *table;
  }

  BriefMutex mutex;
  std::map<const Driver*, HeldFaults> by_driver;
};

template <class Use>
auto use_held_faults(const Driver& driver, const Use& use) {
  HeldFaultTable& table = HeldFaultTable::instance();
  const std::lock_guard lock(table.mutex);
  return use(table.by_driver[&driver]);
}

// A read throws one kind of fault, so a kind that has been thrown must not hide a new one. With no
// new kind the status stays, since later work may have set the same bit again.
std::uint32_t without_thrown_kinds(std::uint32_t status, std::uint32_t thrown) {
  constexpr std::uint32_t kinds = (1U << MatrixFault::first_entry_bit) - 1;
  const std::uint32_t rest = status & ~(thrown & kinds);
  return (rest & kinds) != 0 ? rest : status;
}

class HoldingFence final : public Fence {
 public:
  HoldingFence(Driver& driver, std::unique_ptr<Fence> fence)
      : driver_(driver),
        fence_(std::move(fence)),
        earlier_(use_held_faults(driver, [](const HeldFaults& held) { return held; })) {}

  bool is_passed() override { return fence_->is_passed(); }
  const void* bytes() override { return fence_->bytes(); }

  std::uint32_t wait() override {
    const std::uint32_t own = fence_->wait() | earlier_.status;
    if (own == 0 || has_failed_.exchange(true)) return own;
    const std::uint32_t word = driver_.wait();
    use_held_faults(driver_, [&](HeldFaults& held) {
      if (held.additions == earlier_.additions) held.status = 0;  // All of it is in `own`.
      held.add(word);
      held.status = without_thrown_kinds(held.status, own);
    });
    return own;
  }

 private:
  Driver& driver_;
  std::unique_ptr<Fence> fence_;
  HeldFaults earlier_;
  std::atomic<bool> has_failed_ = false;
};

}  // namespace

void hold_faults(const Driver& driver, std::uint32_t status) {
  use_held_faults(driver, [status](HeldFaults& held) { held.add(status); });
}

std::uint32_t take_held_faults(const Driver& driver) {
  return use_held_faults(driver, [](HeldFaults& held) { return std::exchange(held.status, 0); });
}

std::unique_ptr<Fence> with_held_faults(Driver& driver, std::unique_ptr<Fence> fence) {
  return std::make_unique<HoldingFence>(driver, std::move(fence));
}

}  // namespace trine::detail::gpu
