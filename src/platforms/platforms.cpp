#include <array>

#include "backend/registry.hpp"
#include "cuda/platform.hpp"
#include "webgpu/platform.hpp"

namespace trine::detail {

std::span<const Platform> platforms() {
  static const std::array list{
      Platform{"cpu", [] { return 0; }, nullptr},
      cuda::platform(),
      webgpu::platform(),
  };
  return list;
}

}  // namespace trine::detail
