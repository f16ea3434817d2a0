#include "cuda/cusparse.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <mutex>

#include "backend/settings.hpp"
#include "backend/sparse_solving.hpp"
#include "core/dtypes.hpp"
#include "core/text.hpp"
#include "cuda/cusparse_api.hpp"
#include "cuda/toolkit.hpp"
#include "cuda/vendor.hpp"
#include "trine/error.hpp"

namespace trine::detail::cuda {

namespace cusparse {

namespace {

// The host orders a small triangle in less time than the library takes to start.
bool is_worth_a_call(const UnorderedTriangularSolve& job) {
  constexpr std::int64_t least_entries = std::int64_t{1} << 14U;
  constexpr std::int64_t most_entries = std::int64_t{1} << 30U;
  const auto is_aligned = [](const BufferView& view) {
    return reinterpret_cast<std::uintptr_t>(view.address()) % 16 == 0;
  };
  return job.values.size() >= least_entries && job.values.size() + job.x.size() <= most_entries &&
         std::ranges::all_of(std::array{job.starts, job.columns, job.values, job.b}, is_aligned);
}

constexpr Vendor vendor{"cuSPARSE", "spsolve_triangular", allocation_failed};

DynamicLibrary open_cusparse() {
  try {
    return {"libcusparse", toolkit_paths({file_name})};
  } catch (const DeviceError& error) {
    throw DeviceError(
        text_of(error.what(), "; install the CUDA toolkit, or set CUDA_HOME to where it is"));
  }
}

// It lasts until the process ends, as the context does, which must be current for each call.
class SparseLibrary {
 public:
  explicit SparseLibrary(const Context& context) : api_(open_cusparse()) {
    int minor = 0;
    vendor.check(api_.property(minor_version, &minor));
    vendor.require_toolkit(context, minor >= first_of_toolkit_13 ? 13 : 12);
    vendor.start(context, [&] { return api_.create(&handle_); });
    vendor.check(api_.set_stream(handle_, context.stream()));
  }

  void solve(Backend& backend, const UnorderedTriangularSolve& job) {
    const DType dtype = job.x.dtype;
    const bool is_double = real_dtype(dtype) == float64;
    const int type =
        is_complex(dtype) ? (is_double ? complex_64 : complex_32) : (is_double ? real_64 : real_32);
    alignas(16) const Constant one = make_constant("spsolve_triangular", 1, dtype);
    const Described a = describe_triangle(job, type);
    const Described b = describe(job.b, type);
    const Described x = describe(job.x, type);
    Descriptor made = nullptr;
    vendor.check(api_.create_analysis(&made));
    const Described analysis(made, api_.destroy_analysis);
    const auto run = [&](auto step, auto... last) {
      const std::lock_guard lock(mutex_);
      vendor.check(step(handle_, untransposed, &one, a.get(), b.get(), x.get(), type,
                        default_algorithm, analysis.get(), last...));
    };
    std::size_t bytes = 0;
    run(api_.measure, &bytes);
    const std::shared_ptr<Storage> work_area =
        backend.allocator().allocate(std::max<std::size_t>(bytes, 16));
    run(api_.analyse, work_area->handle());
    run(api_.solve);
    count(counters.launches);
  }

 private:
  using Described = std::unique_ptr<void, Status (*)(Descriptor)>;

  Described describe(const BufferView& vector, int type) const {
    Descriptor made = nullptr;
    vendor.check(api_.describe_vector(&made, vector.size(), vector.address(), type));
    return {made, api_.destroy_vector};
  }

  Described describe_triangle(const UnorderedTriangularSolve& job, int type) const {
    Descriptor made = nullptr;
    vendor.check(api_.describe_matrix(&made, job.x.size(), job.x.size(), job.values.size(),
                                      job.starts.address(), job.columns.address(),
                                      job.values.address(), index_of_32_bits, index_of_32_bits,
                                      zero_based, type));
    Described a(made, api_.destroy_matrix);
    FillMode fill = job.is_lower ? lower : upper;
    DiagonalType diagonal = job.has_unit_diagonal ? unit_diagonal : own_diagonal;
    vendor.check(api_.set_attribute(made, fill_mode, &fill, sizeof(fill)));
    vendor.check(api_.set_attribute(made, diagonal_type, &diagonal, sizeof(diagonal)));
    return a;
  }

  Api api_;
  Handle handle_ = nullptr;
  std::mutex mutex_;
};

}  // namespace

}  // namespace cusparse

void add_cusparse(const Context& context, Backend& backend) {
  using namespace cusparse;
  backend.routines().try_unordered_triangular_solve =
      [context, &backend, optional = std::make_shared<OptionalLibrary<SparseLibrary>>()](
          const UnorderedTriangularSolve& job) {
        if (!settings().vendor_routines || !is_worth_a_call(job)) return false;
        const Context::Current current(context);
        SparseLibrary* const library = optional->get(cusparse::vendor, context);
        if (library != nullptr) library->solve(backend, job);
        return library != nullptr;
      };
}

}  // namespace trine::detail::cuda
