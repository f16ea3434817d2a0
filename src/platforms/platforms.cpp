#include <array>

#include "backend/registry.hpp"
#include "cpu/platform.hpp"
#include "cuda/platform.hpp"
#include "webgpu/platform.hpp"

namespace trine::detail {

std::span<const Platform> platforms() {
  static const std::array list{
      cpu::platform(),
      cuda::platform(),
      webgpu::platform(),
  };
  return list;
}

}  // namespace trine::detail
