#include "trine/events.hpp"

#include <optional>
#include <utility>

#include "backend/capture_rules.hpp"
#include "backend/fence.hpp"
#include "backend/registry.hpp"
#include "graph/primitives.hpp"
#include "ops/transfer.hpp"
#include "trine/backward.hpp"
#include "trine/binding.hpp"
#include "trine/creation.hpp"
#include "trine/runtime.hpp"
#include "trine/views.hpp"

namespace trine {

using namespace detail;

/// A fence with the tensor that it carries, if any. It never changes, so it needs no lock.
class detail::QueuedRead {
 public:
  explicit QueuedRead(Device device) : backend_(backend_of(device)) { queue(nullptr, 0, 0); }

  explicit QueuedRead(Tensor x) : backend_(backend_of(x.device())) {
    if (x.size() == 0) {
      at_hand_ = empty(x.shape(), {x.dtype(), Device()});
      queue(nullptr, 0, 0);
    } else if (x.device().is_cpu()) {
      at_hand_ = binding::unshared(std::move(x));
      eval(*at_hand_);
    } else {
      const BufferView view = stored_view(contiguous(std::move(x)));
      dtype_ = view.dtype;
      shape_ = view.shape;
      queue(view.storage.get(), static_cast<std::size_t>(view.offset) * itemsize(dtype_),
            static_cast<std::size_t>(element_count(shape_)) * itemsize(dtype_));
    }
  }

  bool is_done() const {
    backend_.allocator().require_own();
    return !fence_ || fence_->is_passed();
  }

  void wait() const {
    backend_.allocator().require_own();
    if (fence_) throw_faults(fence_->wait(), backend_.device());
  }

  Tensor get() const {
    forbid_captured_read("read_async");
    wait();
    return at_hand_ ? *at_hand_ : upload(Device(), dtype_, shape_, fence_->bytes());
  }

 private:
  void queue(const Storage* source, std::size_t offset, std::size_t bytes) {
    if (auto* gpu = dynamic_cast<Queueing*>(&backend_)) fence_ = gpu->fence(source, offset, bytes);
  }

  Backend& backend_;
  std::unique_ptr<Fence> fence_;
  std::optional<Tensor> at_hand_;
  DType dtype_ = float64;
  Shape shape_;
};

Event::Event(std::shared_ptr<QueuedRead> read) : read_(std::move(read)) {}
bool Event::is_done() const { return read_->is_done(); }
void Event::wait() const { read_->wait(); }

Event record_event(Device device) {
  forbid_captured_read("record_event");
  return Event(std::make_shared<QueuedRead>(device));
}

AsyncRead::AsyncRead(std::shared_ptr<QueuedRead> read) : read_(std::move(read)) {}
bool AsyncRead::is_done() const { return read_->is_done(); }
Tensor AsyncRead::get() const { return read_->get(); }

AsyncRead read_async(Tensor x) {
  forbid_captured_read("read_async");
  return AsyncRead(std::make_shared<QueuedRead>(detach(std::move(x))));
}

}  // namespace trine
