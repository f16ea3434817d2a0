#include "ops/foreign.hpp"

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <mutex>
#include <utility>
#include <vector>

#include "backend/interruption.hpp"
#include "backend/registry.hpp"
#include "core/brief_mutex.hpp"
#include "core/dtypes.hpp"
#include "core/lasting.hpp"
#include "core/text.hpp"
#include "graph/ownership.hpp"
#include "graph/primitives.hpp"
#include "trine/error.hpp"

namespace trine {

using namespace detail;

namespace {

class AdoptedStorage final : public Storage {
 public:
  AdoptedStorage(void* data, std::size_t bytes, bool is_writable, SharedStream* shared)
      : Storage(data, bytes, !is_writable), shared_(shared) {}
  ~AdoptedStorage() override {
    if (shared_ != nullptr) shared_->drain();
    try {
      if (release_) release_();
    } catch (...) {  // NOLINT(bugprone-empty-catch): a destructor has nobody to tell.
    }
  }
  void take_over(std::function<void()> release) { release_ = std::move(release); }

 private:
  SharedStream* shared_;
  std::function<void()> release_;
};

struct Addresses {
  std::uintptr_t first;
  std::uintptr_t end;

  explicit Addresses(const Storage& block)
      : first(reinterpret_cast<std::uintptr_t>(block.handle())), end(first + block.bytes()) {}
  friend bool operator==(const Addresses&, const Addresses&) = default;
};

struct Loans {
  BriefMutex mutex;
  std::vector<Addresses> ranges;
  std::atomic<bool> has_any{false};

  static Loans& instance() {
    return lasting([] { return Loans(); });
  }
};

class BorrowedStorage final : public Storage {
 public:
  explicit BorrowedStorage(const Storage& block)
      : Storage(block.handle(), block.bytes(), true), range_(block) {
    Loans& loans = Loans::instance();
    const std::lock_guard lock(loans.mutex);
    loans.ranges.push_back(range_);
    loans.has_any = true;
  }
  ~BorrowedStorage() override {
    Loans& loans = Loans::instance();
    const std::lock_guard lock(loans.mutex);
    loans.ranges.erase(std::ranges::find(loans.ranges, range_));
    loans.has_any = !loans.ranges.empty();
  }

 private:
  Addresses range_;
};

}  // namespace

BufferView detail::foreign_view(std::string_view function, const ForeignMemory& memory) {
  const std::int64_t size = checked_size(function, memory.shape);
  BufferView view{nullptr, memory.dtype, memory.shape,
                  memory.strides.empty() ? contiguous_strides(memory.shape) : memory.strides};
  const Footprint range = checked_footprint(function, view.shape, view.strides, 0);
  if (size == 0) return view;
  if (memory.data == nullptr) {
    fail<ValueError>(function, "the pointer is null, but shape ", memory.shape, " has elements");
  }
  const std::size_t alignment = itemsize(real_dtype(memory.dtype));
  if (reinterpret_cast<std::uintptr_t>(memory.data) % alignment != 0) {
    fail<ValueError>(function, "the pointer is not aligned to the ", alignment, " bytes that ",
                     memory.dtype, " needs");
  }
  const auto width = static_cast<std::int64_t>(itemsize(memory.dtype));
  auto* origin = static_cast<std::byte*>(const_cast<void*>(memory.data));
  view.storage =
      std::make_shared<Storage>(origin + range.first * width,
                                static_cast<std::size_t>((range.last - range.first + 1) * width));
  view.offset = -range.first;
  return view;
}

bool detail::has_loans() { return Loans::instance().has_any; }

bool detail::is_loan(const Storage& block) {
  return dynamic_cast<const BorrowedStorage*>(&block) != nullptr;
}

bool detail::overlaps_loan(const Storage& block) {
  const Addresses asked(block);
  const std::lock_guard lock(Loans::instance().mutex);
  return std::ranges::any_of(Loans::instance().ranges, [&](const Addresses& lent) {
    return lent.first < asked.end && asked.first < lent.end;
  });
}

SharedStream* detail::shared_stream(std::string_view function, Device device) {
  auto* shared = dynamic_cast<SharedStream*>(&backend_of(device));
  if (shared == nullptr && !device.is_cpu()) {
    fail<DeviceError>(function, "the memory of ", device,
                      " cannot be shared; move the tensor with to()");
  }
  return shared;
}

BufferView detail::foreign_view_on(std::string_view function, Device device,
                                   const ForeignMemory& memory) {
  const bool is_on_gpu = shared_stream(function, device) != nullptr;
  BufferView view = foreign_view(function, memory);
  if (!is_on_gpu || !view.storage) return view;
  // A GPU's kernels count on aligned blocks. A driver's allocations are aligned further still, so
  // the block stays within the one that the memory is in.
  auto* first = static_cast<std::byte*>(view.storage->handle());
  const std::size_t lead = reinterpret_cast<std::uintptr_t>(first) % 64;
  if (lead % itemsize(memory.dtype) != 0) {
    fail<ValueError>(function, "on ", device, " the pointer must be aligned to whole elements");
  }
  view.offset += static_cast<std::int64_t>(lead / itemsize(memory.dtype));
  view.storage = std::make_shared<Storage>(first - lead, view.storage->bytes() + lead);
  return view;
}

Tensor detail::borrowed_tensor(Device device, BufferView view) {
  if (view.storage) view.storage = std::make_shared<BorrowedStorage>(*view.storage);
  return wrap(backend_of(device), std::move(view));
}

void detail::end_or_revoke_loan(const Tensor& loan) noexcept {
  if (loan.size() == 0) return;
  const Uninterrupted uninterrupted;
  try {
    end_loan(loan);
  } catch (...) {
    revoke_loan(loan);
  }
}

Tensor detail::adopt_on(std::string_view function, Device device, const ForeignMemory& memory,
                        bool is_writable, std::function<void()> release) {
  BufferView view = foreign_view_on(function, device, memory);
  const auto storage = std::make_shared<AdoptedStorage>(
      view.storage ? view.storage->handle() : nullptr, view.storage ? view.storage->bytes() : 0,
      is_writable, shared_stream(function, device));
  view.storage = storage;
  Tensor result = wrap(backend_of(device), std::move(view), true);
  storage->take_over(std::move(release));
  return result;
}

Tensor adopt(const ForeignMemory& memory, std::function<void()> release) {
  return adopt_on("adopt", Device(), memory, true, std::move(release));
}

Borrow::Borrow(const ForeignMemory& memory)
    : tensor_(borrowed_tensor(Device(), foreign_view("borrow", memory))) {}

Borrow::~Borrow() { end_or_revoke_loan(tensor_); }

void Borrow::end() {
  if (tensor_.size() > 0) end_loan(tensor_);
  tensor_ = Tensor();
}

}  // namespace trine
