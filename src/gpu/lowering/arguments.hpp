// A plan kernel's arguments, each declared together with the way to find its value.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "gpu/kernel_builder.hpp"
#include "gpu/lowering/traversal.hpp"

namespace trine::detail::gpu {

/// An argument's bits for one launch.
using ArgumentSource = std::function<std::int64_t(const Traversal&)>;

class Arguments {
 public:
  Arguments(KernelBuilder& builder, std::vector<ArgumentSource>& sources)
      : builder_(builder), sources_(sources) {}

  KernelBuilder& builder() const { return builder_; }

  /// For an integer type.
  Value add(Type type, ArgumentSource source) {
    sources_.push_back(std::move(source));
    return builder_.argument(type);
  }

  Divisor add_divisor(ArgumentSource source) {
    sources_.push_back(std::move(source));
    return builder_.divisor();
  }

 private:
  KernelBuilder& builder_;
  std::vector<ArgumentSource>& sources_;
};

}  // namespace trine::detail::gpu
