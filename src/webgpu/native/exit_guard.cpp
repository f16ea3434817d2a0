#include "webgpu/native/exit_guard.hpp"

#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <set>
#include <utility>

namespace trine::detail::webgpu {

namespace {

// Outlives the duties, for work that a thread's later destructors queue.
thread_local bool has_thread_ended = false;

struct Duties {
  Duties() = default;
  Duties(const Duties&) = delete;
  Duties& operator=(const Duties&) = delete;
  ~Duties() {
    has_thread_ended = true;
    if (getpid() != process) return;  // The adapter's threads do not survive a fork.
    for (const auto& duty : list) {
      if (const auto finish = duty.lock()) (*finish)();
    }
  }

  pid_t process = getpid();
  std::set<std::weak_ptr<const std::function<void()>>, std::owner_less<>> list;
};

}  // namespace

ExitGuard::ExitGuard(std::function<void()> finish)
    : finish_(std::make_shared<const std::function<void()>>(std::move(finish))) {}

void ExitGuard::enlist_this_thread() const {
  if (has_thread_ended) return;
  thread_local Duties duties;
  if (!duties.list.contains(finish_)) duties.list.insert(finish_);
}

void spare_children_the_exit_handlers() {
#ifdef __GLIBC__
  static const pid_t owner = getpid();
  const auto leave_if_child = [](int status, void* /*unused*/) {
    if (getpid() == owner) return;
    std::cout.flush();
    std::clog.flush();
    static_cast<void>(std::fflush(nullptr));
    _exit(status);
  };
  on_exit(leave_if_child, nullptr);
#endif
}

}  // namespace trine::detail::webgpu
