// A user's kernel as a back end runs it.
#include <vector>

#include "core/text.hpp"
#include "custom/kernel.hpp"

namespace trine::detail {

namespace {

class UserKernel final : public Kernel {
 public:
  UserKernel(gpu::GpuBackend& backend, std::uint64_t body, int group_size)
      : backend_(backend),
        body_(scalar::interned(body)),
        group_size_(static_cast<std::uint32_t>(group_size)),
        compiled_(
            backend.kernel(text_of("user kernel ", body, " in groups of ", group_size), group_size_,
                           [&](gpu::KernelBuilder& builder) { expand_kernel(builder, body_); })) {
    for (const scalar::Statement& statement : body_.block.statements) {
      if (statement.verb == scalar::Verb::input || statement.verb == scalar::Verb::output) {
        array_dtypes_.push_back(body_.dtypes[statement.result]);
      }
    }
  }

  void run(const Launch& launch) override {
    std::vector<gpu::Window> windows;
    windows.reserve(launch.arrays.size());
    for (const ArrayArgument& array : launch.arrays) {
      windows.push_back(backend_.window(*array.storage, array_dtypes_[windows.size()], array.offset,
                                        {array.offset, array.offset + array.gather_extent - 1}));
    }
    backend_.dispatch(compiled_, launch.extents[0], windows, words_of(launch.constants));
  }

  std::string source(const Launch& /*launch*/) override {
    gpu::KernelBuilder builder(backend_.machine(), group_size_);
    expand_kernel(builder, body_);
    return backend_.machine().dialect.print(builder.finish(), backend_.capabilities());
  }

 private:
  std::vector<Scalar> words_of(std::span<const Constant> constants) const {
    std::vector<Scalar> words;
    words.reserve(compiled_.signature.parameters.size());
    for (std::size_t i = 0; i < constants.size(); ++i) {
      const std::size_t size = itemsize(wide_dtype(body_.dtypes[body_.block.parameters[i]]));
      for (std::size_t byte = 0; byte < size; byte += 4) {
        words.push_back(read_element(uint32, &constants[i].bytes[byte]));
      }
    }
    return words;
  }

  gpu::GpuBackend& backend_;
  const scalar::Body& body_;
  std::uint32_t group_size_;
  const gpu::CompiledKernel& compiled_;
  std::vector<DType> array_dtypes_;
};

}  // namespace

std::shared_ptr<Kernel> compile_user_kernel(gpu::GpuBackend& backend, std::uint64_t body,
                                            int group_size) {
  return std::make_shared<UserKernel>(backend, body, group_size);
}

}  // namespace trine::detail
