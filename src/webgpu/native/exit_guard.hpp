// Keeping a process's end from meeting an adapter's threads, or missing them.
#pragma once

#include <functional>
#include <memory>

namespace trine::detail::webgpu {

/// A software adapter compiles and runs kernels on threads of this process, which crash if exit
/// tears down its compiler beneath them. A handler for atexit would run too late, as that compiler
/// makes static objects as it goes; the destructors of a thread's own objects run before them all.
class ExitGuard {
 public:
  /// `finish` waits for the adapter's work, and must not throw.
  explicit ExitGuard(std::function<void()> finish);

  /// Makes this thread call `finish` as it ends, if the guard is still alive by then.
  void enlist_this_thread() const;

 private:
  std::shared_ptr<const std::function<void()>> finish_;
};

/// A graphics driver's handlers for exit wait for its threads, which a forked child lacks. Call
/// this after the driver has started any: a child's exit then flushes the standard streams, and
/// ends before it reaches the handlers that there are now.
void spare_children_the_exit_handlers();

}  // namespace trine::detail::webgpu
