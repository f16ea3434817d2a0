#include "gpu/routines/plans.hpp"

#include "gpu/lowering/job.hpp"

namespace trine::detail::gpu {

namespace {

ArrayArgument array_of(const BufferView& view) {
  return {view.storage.get(), view.offset, view.strides};
}

Job::Position converted(Job& job, Job::Position value, DType dtype) {
  return job.plan.steps[value].dtype == dtype ? value : job.map(Op::cast, dtype, {value});
}

Job::Position load_as(Job& job, const BufferView& view, DType dtype) {
  return converted(job, job.add({.kind = StepKind::load, .dtype = view.dtype}, array_of(view)),
                   dtype);
}

void store(Job& job, Job::Position value, const BufferView& view) {
  job.add({.kind = StepKind::store, .level = job.plan.steps[value].level, .dtype = view.dtype},
          array_of(view), {converted(job, value, view.dtype)});
}

}  // namespace

void sum_products(Backend& backend, const std::vector<BufferView>& factors, const BufferView& out) {
  const DType wide = wide_dtype(factors[0].dtype);
  Job job(factors[0].shape, out.shape.size());
  Job::Position product = load_as(job, factors[0], wide);
  for (std::size_t i = 1; i < factors.size(); ++i) {
    product = job.map(Op::multiply, wide, {product, load_as(job, factors[i], wide)});
  }
  store(job, job.add({.kind = StepKind::reduce, .level = Level::row, .dtype = wide}, {product}),
        out);
  job.run(backend);
}

}  // namespace trine::detail::gpu
