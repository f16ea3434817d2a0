// A function's static object that is safe over fork and exit.
#pragma once

#include <atomic>
#include <type_traits>

namespace trine::detail {

/// What the lambda `make` returned at the first call from this place. It is never destroyed, so it
/// serves other threads and static destructors at exit. A `static` is made under a lock, which a
/// forked child may find held for ever; here threads that race each make one, and all keep the
/// first.
template <class Make>
std::invoke_result_t<Make>& lasting(const Make& make) {
  using T = std::invoke_result_t<Make>;
  static constinit std::atomic<T*> kept = nullptr;
  T* found = kept.load(std::memory_order_acquire);
  if (found != nullptr) [[likely]]
    return *found;
  T* made = new T(make());
  if (kept.compare_exchange_strong(found, made, std::memory_order_acq_rel)) return *made;
  delete made;
  return *found;
}

}  // namespace trine::detail
