// Keeping a process from ending while a software adapter is at work.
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

}  // namespace trine::detail::webgpu
