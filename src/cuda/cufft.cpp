#include "cuda/cufft.hpp"

#include <utility>
#include <vector>

#include "backend/command_log.hpp"
#include "backend/settings.hpp"
#include "cuda/graphs.hpp"
#include "gpu/lowering/job.hpp"

namespace trine::detail::cuda {

namespace {

// Its arrays are the input, the output, and the work area if there is one.
class RecordedTransform final : public VendorCommand {
 public:
  RecordedTransform(const Context& context, std::shared_ptr<const cufft::FftPlan> plan, Fft job)
      : VendorCommand(context, 1), plan_(std::move(plan)), job_(std::move(job)) {
    job_.in.storage.reset();
    job_.out.storage.reset();
  }

  void enqueue(std::span<const Place> places, StreamHandle stream) override {
    const auto address = [&](BufferView view, std::size_t array) {
      rebind(view, places[slots[array]]);
      return view.address();
    };
    plan_->run(address(job_.in, 0), address(job_.out, 1),
               slots.size() > 2 ? address({nullptr, uint8, {}, {}}, 2) : nullptr, job_.inverse,
               stream);
  }

 private:
  std::shared_ptr<const cufft::FftPlan> plan_;
  Fft job_;
};

// The views are contiguous and have one dtype. They may be the same.
void scale_into(Backend& backend, const BufferView& in, const BufferView& out, double scale) {
  const DType dtype = real_dtype(in.dtype);
  const std::int64_t width = is_complex(in.dtype) ? 2 : 1;
  const auto numbers = [width](const BufferView& view) {
    return ArrayArgument{view.storage.get(), view.offset * width, {1}};
  };
  gpu::Job job({in.size() * width}, 1);
  const auto x = job.add({.kind = StepKind::load, .dtype = dtype}, numbers(in));
  job.add({.kind = StepKind::store, .dtype = dtype}, numbers(out),
          {job.map(Op::multiply, dtype, {x, job.constant(scale, dtype)})});
  job.run(backend);
}

// The library's result is undefined unless the entries that symmetry makes real are.
void make_ends_real(Backend& backend, const BufferView& rows, std::int64_t length) {
  const DType dtype = real_dtype(rows.dtype);
  const std::int64_t entries = length / 2 + 1;
  gpu::Job job({rows.size() / entries, 2 - length % 2}, 2);
  job.add({.kind = StepKind::store, .dtype = dtype},
          ArrayArgument{rows.storage.get(), 2 * rows.offset + 1, {2 * entries, length}},
          {job.constant(0, dtype)});
  job.run(backend);
}

}  // namespace

bool Cufft::is_present() { return library_.get(cufft::vendor, context_) != nullptr; }

// Null if the library cannot do the job.
Cufft::SharedPlan Cufft::find_plan(const Fft& job) {
  const std::optional<cufft::Problem> problem = cufft::Problem::of(job);
  const cufft::Library* library = problem ? library_.get(cufft::vendor, context_) : nullptr;
  if (library == nullptr) return nullptr;
  const SharedPlan plan = plans_.get(*problem, [&] {
    return std::make_shared<cufft::FftPlan>(context_, library->functions, *problem);
  });
  return plan->is_usable() ? plan : nullptr;
}

void Cufft::execute(const SharedPlan& plan, const Fft& job) {
  std::shared_ptr<Storage> work_area;
  if (plan->work_bytes() > 0) work_area = backend_.allocator().allocate(plan->work_bytes());
  const auto run = [&] {
    const Context::Current current(context_);
    plan->run(job.in.address(), job.out.address(), work_area ? work_area->handle() : nullptr,
              job.inverse, context_.stream());
  };
  if (current_recorder == nullptr) {
    run();
  } else {
    std::vector<Recorder::Use> uses{{job.in.storage.get(), !is_complex(job.out.dtype)},
                                    {job.out.storage.get(), true}};
    if (work_area) uses.push_back({work_area.get(), true});
    current_recorder->add(backend_, std::make_unique<RecordedTransform>(context_, plan, job), uses,
                          run);
  }
  count(counters.launches);
}

// The real axis is transformed by itself, last, from a copy that the library may overwrite.
bool Cufft::try_to_real(const Fft& job) {
  const std::int64_t axis = job.axes.back();
  Fft rows{job.in, job.out, axis, true};
  const SharedPlan plan = find_plan(rows);
  if (!plan) return false;
  rows.in = backend_.allocate(job.in.dtype, job.in.shape);
  if (job.axes.size() == 1) {
    scale_into(backend_, job.in, rows.in, job.scale);
  } else {
    backend_.routines().fft(
        {job.in, rows.in, std::span(job.axes.begin(), job.axes.end() - 1), true, job.scale});
  }
  make_ends_real(backend_, rows.in, job.out.shape[static_cast<std::size_t>(axis)]);
  execute(plan, rows);
  return true;
}

bool Cufft::try_transform(const Fft& job) {
  if (!is_complex(job.out.dtype)) return try_to_real(job);
  const SharedPlan plan = find_plan(job);
  if (!plan) return false;
  execute(plan, job);
  if (job.scale != 1) scale_into(backend_, job.out, job.out, job.scale);
  return true;
}

}  // namespace trine::detail::cuda
