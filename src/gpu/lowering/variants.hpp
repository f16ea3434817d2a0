// The kernels that one plan has been compiled to.
#pragma once

#include <map>
#include <mutex>
#include <string>

#include "gpu/gpu_backend.hpp"
#include "gpu/lowering/arguments.hpp"
#include "gpu/lowering/summary.hpp"

namespace trine::detail::gpu {

struct Variant {
  CompiledKernel kernel;
  ArgumentSources sources;
};

/// Compiles a plan once for each form. Any number of threads may use it.
class Variants {
 public:
  Variants(GpuBackend& backend, const Plan& plan);

  const Summary& summary() const { return summary_; }
  bool has(const Form& form) { return find(form).is_ready(); }
  /// It lives as long as this does.
  const Variant& get(const Form& form);
  std::string source(const Form& form) const;

 private:
  Once<Variant>& find(const Form& form);
  KernelProgram record(const Form& form, ArgumentSources& sources) const;

  GpuBackend& backend_;
  Summary summary_;
  std::mutex mutex_;
  std::map<Form, Once<Variant>> variants_;
};

}  // namespace trine::detail::gpu
