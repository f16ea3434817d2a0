#include "graph/thread_state.hpp"

#include <atomic>
#include <utility>

namespace trine::detail {

namespace {

constinit std::atomic<ThreadState*> newest_state{nullptr};
constinit thread_local bool has_had_lease = false;

}  // namespace

// Frees the thread's state for another when the thread ends.
class ThreadState::Lease {
 public:
  Lease() = default;
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    own_->capture_ = 0;
    std::exchange(own_, nullptr)->is_taken_.store(false, std::memory_order_release);
  }
};

ThreadState* ThreadState::first() { return newest_state.load(std::memory_order_acquire); }

ThreadState& ThreadState::adopt() {
  ThreadState* state = first();
  while (state != nullptr && state->is_taken_.exchange(true, std::memory_order_acquire)) {
    state = state->next_;
  }
  if (state == nullptr) {
    state = new ThreadState;
    state->next_ = first();
    while (!newest_state.compare_exchange_weak(state->next_, state, std::memory_order_acq_rel)) {
    }
  }
  own_ = state;
  // A destructor that runs after the lease's keeps the state that it gets.
  if (!std::exchange(has_had_lease, true)) {
    [[maybe_unused]] static thread_local const Lease lease;
  }
  return *state;
}

PendingList& ThreadState::capture_list(std::uint64_t capture) noexcept {
  if (std::exchange(capture_, capture) != capture) {
    // What an earlier capture left pending is not this one's work.
    while (Node* node = captured_.oldest) {
      captured_.remove(*node);
      node->list = nullptr;
    }
  }
  return captured_;
}

}  // namespace trine::detail
