#include "gpu/routines/plans.hpp"

#include "gpu/lowering/job.hpp"
#include "gpu/routines/views.hpp"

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

}  // namespace

void reduce_products(Backend& backend, const std::vector<BufferView>& factors,
                     const Product& product) {
  const DType wide = wide_dtype(factors[0].dtype);
  Job job(factors[0].shape, product.out.shape.size());
  Job::Position term = load_as(job, factors[0], wide);
  for (std::size_t i = 1; i < factors.size(); ++i) {
    term = job.map(product.algebra.term, wide, {term, load_as(job, factors[i], wide)});
  }
  job.add({.kind = StepKind::reduce,
           .level = Level::row,
           .dtype = wide,
           .reduction = product.algebra.reduction},
          {term});
  append_epilogue(product, job.plan, job.launch);
  job.run(backend);
}

void add_partials(Backend& backend, const BufferView& partials, const Product& product) {
  const BufferView terms = with_axis(partial_at(partials, 0), product.out.shape.size(),
                                     partials.shape[0], partials.strides[0]);
  reduce_products(backend, {terms}, product);
}

}  // namespace trine::detail::gpu
