#include <array>

#include "backend/registry.hpp"
#include "core/lasting.hpp"
#include "cpu/platform.hpp"
#include "cuda/platform.hpp"
#include "webgpu/platform.hpp"

namespace trine::detail {

std::span<const Platform> platforms() {
  return lasting([] { return std::array{cpu::platform(), cuda::platform(), webgpu::platform()}; });
}

}  // namespace trine::detail
