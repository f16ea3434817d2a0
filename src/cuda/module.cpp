#include "cuda/module.hpp"

#include "core/text.hpp"
#include "trine/error.hpp"

namespace trine::detail::cuda {

std::string entry_point(const gpu::Shader& shader) {
  constexpr std::string_view allowed =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
  std::string name = "trine_";
  for (const char letter : shader.name) {
    name += allowed.find(letter) == std::string_view::npos ? '_' : letter;
  }
  return name;
}

Module::Module(const Context& context, const gpu::Shader& shader, const std::string& binary,
               DevicePointer status_word)
    : context_(context),
      launching_(text_of("launching ", shader.name)),
      workgroup_size_(shader.workgroup_size),
      binding_count_(shader.bindings.size()),
      argument_bytes_(shader.argument_bytes),
      uses_status_(shader.uses_status),
      status_word_(status_word) {
  const Context::Current current(context_);
  const std::string loading = text_of("loading ", shader.name);
  check(context_.with_room([&] { return api().module_load(&handle_, binary.data()); }), loading);
  // The driver may put off loading the code until it is asked for the function.
  const Result found = context_.with_room(
      [&] { return api().module_function(&function_, handle_, entry_point(shader).c_str()); });
  if (found != success) api().module_unload(handle_);
  check(found, loading);
}

Module::~Module() {
  const Context::Current current(context_);
  if (api().stream_synchronize(context_.stream()) == success) api().module_unload(handle_);
}

void Module::launch(const gpu::Dispatch& dispatch) const {
  const KernelCall call(dispatch);
  const auto [x, y, z] = dispatch.groups;
  const Context::Current current(context_);
  check(api().launch(function_, x, y, z, workgroup_size_, 1, 1, 0, context_.stream(),
                     call.get()->parameters, nullptr),
        launching_);
}

KernelCall::KernelCall(const gpu::Dispatch& dispatch) {
  const auto& kernel = static_cast<const Module&>(*dispatch.pipeline);
  if (dispatch.bindings.size() != kernel.binding_count_ ||
      dispatch.bindings.size() > gpu::most_bindings ||
      dispatch.arguments.size() != kernel.argument_bytes_) {
    fail<DeviceError>("cuda", kernel.launching_,
                      " failed: its buffers or arguments do not match it");
  }
  std::size_t count = 0;
  for (const gpu::Binding& binding : dispatch.bindings) {
    pointers_[count++] = static_cast<std::byte*>(binding.storage->handle()) + binding.offset;
  }
  if (kernel.uses_status_) pointers_[count++] = kernel.status_word_;
  for (std::size_t index = 0; index < count; ++index) {
    parameters_[index] = static_cast<void*>(&pointers_[index]);
  }
  // The driver only reads parameters.
  parameters_[count] = const_cast<std::byte*>(dispatch.arguments.data());
  call_ = {.function = kernel.function_,
           .grid = dispatch.groups,
           .block = {kernel.workgroup_size_, 1, 1},
           .parameters = parameters_.data()};
}

}  // namespace trine::detail::cuda
