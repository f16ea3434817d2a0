// Where a user's replacement gets in front of a routine.
#pragma once

#include <atomic>
#include <cstdint>
#include <utility>

namespace trine::detail {

class Backend;

/// Null until a routine that takes the job is first replaced. Then each job that an op starts is
/// offered to it first, and it returns whether it did the job.
template <class Job>
constinit inline std::atomic<bool (*)(Backend&, const Job&)> interceptor{nullptr};

/// 0 while no replacement is in force, and otherwise a number that is new with each change to them.
constinit inline std::atomic<std::uint64_t> replacement_epoch{0};

/// While one lives, this thread's jobs are a built-in routine's own, and are not intercepted. Such
/// a routine may hold locks and scratch memory, and how it works is not for users to rely on.
class InsideRoutine {
 public:
  InsideRoutine() : outer_(std::exchange(is_set, true)) {}
  InsideRoutine(const InsideRoutine&) = delete;
  InsideRoutine& operator=(const InsideRoutine&) = delete;
  ~InsideRoutine() { is_set = outer_; }

  static constinit inline thread_local bool is_set = false;

 private:
  bool outer_;
};

/// Puts the interceptors in front of a back end's routines, before any thread uses them.
void make_routines_interceptable(Backend& backend);

}  // namespace trine::detail
