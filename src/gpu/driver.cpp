#include "gpu/driver.hpp"

namespace trine::detail::gpu {

namespace {

class PassedFence final : public Fence {
 public:
  PassedFence(Driver& driver, const Storage* source, std::size_t offset, std::size_t bytes)
      : bytes_(bytes),
        status_(bytes == 0 ? driver.wait() : driver.read(*source, offset, bytes_.data(), bytes)) {
    driver.held_faults().hold(status_);  // Nobody may ever wait for this fence.
  }

  bool is_passed() override { return true; }
  std::uint32_t wait() override { return status_; }
  const void* bytes() override { return bytes_.data(); }

 private:
  std::vector<std::byte> bytes_;
  std::uint32_t status_;
};

}  // namespace

std::unique_ptr<Fence> Driver::fence(const Storage* source, std::size_t offset, std::size_t bytes) {
  return std::make_unique<PassedFence>(*this, source, offset, bytes);
}

}  // namespace trine::detail::gpu
