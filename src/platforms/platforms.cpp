#include <array>

#include "backend/registry.hpp"

namespace trine::detail {

std::span<const Platform> platforms() {
  static const std::array<Platform, 0> list{};
  return list;
}

}  // namespace trine::detail
