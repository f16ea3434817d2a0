#include "cuda/cusolver.hpp"

#include <algorithm>
#include <type_traits>

#include "backend/recorder.hpp"
#include "backend/settings.hpp"

namespace trine::detail::cuda {

namespace {

// Workspaces are counted in int.
bool fits_cusolver(const BufferView& a) {
  constexpr std::int64_t most_elements = std::int64_t{1} << 29U;
  return a.shape[1] * a.shape[2] <= most_elements && a.size() < 2 * most_elements;
}

// For a call that takes one matrix at a time. The portable kernels take a whole batch, in little
// more time than they take for one.
bool are_few_and_large(const BufferView& a, std::int64_t least_side, std::int64_t side_per_matrix) {
  const std::int64_t shorter = std::min(a.shape[1], a.shape[2]);
  return fits_cusolver(a) && a.shape[1] * a.shape[2] >= least_side * least_side &&
         a.shape[0] <= std::max<std::int64_t>(2, shorter / side_per_matrix);
}

template <class Job>
bool suits_cusolver(const Job& job) {
  return are_few_and_large(job.in, 64, 512);
}
bool suits_cusolver(const Qr& job) {
  return are_few_and_large(job.in, 64, 512) && (!job.q.storage || fits_cusolver(job.q));
}
bool suits_cusolver(const TriangularSolve& job) {
  return are_few_and_large(job.a, 64, 512) && job.x.size() < (std::int64_t{1} << 30U);
}
bool suits_cusolver(const Svd& job) { return are_few_and_large(job.in, 256, 256); }
bool suits_cusolver(const Eigh& job) { return are_few_and_large(job.in, 64, 32); }

// Past 32 columns the portable kernels need many launches, and wait for some of them.
bool suits_batched_eigh(const BufferView& a) {
  return fits_cusolver(a) && a.shape[0] > 1 &&
         (a.shape[1] > 32 || (a.shape[1] == 32 && a.shape[0] >= 1024));
}

}  // namespace

template <class Job>
bool Cusolver::try_run(const Job& job) {
  // cuSOLVER may wait for the device, which a graph cannot record.
  if (current_recorder != nullptr) return false;
  bool suits = suits_cusolver(job);
  if constexpr (std::is_same_v<Job, Eigh>) {
    suits =
        suits || (suits_batched_eigh(job.in) && is_present() && libraries()->has_batched_eigh());
  }
  if (!suits || !is_present()) return false;
  const Context::Current current(context_);
  const std::lock_guard lock(mutex_);
  return libraries()->try_run(job);
}

template bool Cusolver::try_run(const LuFactor&);
template bool Cusolver::try_run(const Cholesky&);
template bool Cusolver::try_run(const TriangularSolve&);
template bool Cusolver::try_run(const Qr&);
template bool Cusolver::try_run(const Svd&);
template bool Cusolver::try_run(const Eigh&);

void add_cusolver(const Context& context, gpu::GpuBackend& backend) {
  const auto vendor = std::make_shared<Cusolver>(context, backend);
  const auto put_first = [&]<class Job>(std::function<void(const Job&)>& routine) {
    routine = [vendor, portable = routine](const Job& job) {
      if (!settings().vendor_routines || !vendor->try_run(job)) portable(job);
    };
  };
  Routines& table = backend.routines();
  put_first(table.lu_factor);
  put_first(table.cholesky);
  put_first(table.triangular_solve);
  put_first(table.qr);
  put_first(table.svd);
  put_first(table.eigh);
}

}  // namespace trine::detail::cuda
