#include "backend/interception.hpp"

#include "backend/backend.hpp"

namespace trine::detail {

namespace {

template <class Job>
void intercept(Backend& backend, std::function<void(const Job&)>& entry) {
  if (!entry) return;
  entry = [&backend, built_in = entry](const Job& job) {
    const auto offer = interceptor<Job>.load(std::memory_order_acquire);
    if (offer != nullptr && !InsideRoutine::is_set && offer(backend, job)) return;
    const InsideRoutine inside;
    built_in(job);
  };
}

}  // namespace

void make_routines_interceptable(Backend& backend) {
  Routines& all = backend.routines();
  const auto intercept_each = [&](auto&... entries) { (intercept(backend, entries), ...); };
  intercept_each(all.matmul, all.linear, all.scan, all.sort, all.select_top, all.fft, all.convolve,
                 all.lu_factor, all.solve, all.cholesky, all.triangular_solve, all.qr, all.svd,
                 all.eigh, all.sparse_matmul);
  // These two cannot be replaced, but call some that can.
  intercept(backend, all.scatter);
  all.compact = [built_in = all.compact](const Compact& job) {
    const InsideRoutine inside;
    return built_in(job);
  };
}

}  // namespace trine::detail
