#include "gpu/lowering/variants.hpp"

#include "core/text.hpp"
#include "gpu/lowering/emitter.hpp"

namespace trine::detail::gpu {

Variants::Variants(GpuBackend& backend, const Plan& plan)
    : backend_(backend), summary_(plan, backend.machine().dialect.target) {}

const Variant& Variants::get(const Form& form) {
  return find(form).get([&] {
    const std::string name = text_of(summary_.reduces() ? "a reduction of " : "a map of ",
                                     summary_.plan.steps.size(), " steps");
    Variant variant;
    variant.kernel = backend_.compile(name, record(form, variant.sources));
    return variant;
  });
}

std::string Variants::source(const Form& form) const {
  ArgumentSources unused;
  return backend_.machine().dialect.print(record(form, unused), backend_.capabilities());
}

Once<Variant>& Variants::find(const Form& form) {
  const std::scoped_lock lock(mutex_);
  return variants_[form];
}

KernelProgram Variants::record(const Form& form, ArgumentSources& sources) const {
  KernelBuilder builder(backend_.machine(), form.group_size);
  sources = emit_plan(builder, summary_, form);
  KernelProgram program = builder.finish();
  program.may_overwrite_inputs = backend_.machine().dialect.has_pointers;
  return program;
}

}  // namespace trine::detail::gpu
