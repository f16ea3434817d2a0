// The same values, laid out in memory in different ways.
#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "support/exact.hpp"

namespace trine::test {

enum class Layout : std::uint8_t {
  contiguous,
  misaligned,  ///< Contiguous, from one element into its memory.
  transposed,
  stepped,  ///< Every third column of a wider matrix.
  reversed,
};
inline constexpr std::array all_layouts{Layout::contiguous, Layout::misaligned, Layout::transposed,
                                        Layout::stepped, Layout::reversed};
std::string_view name(Layout layout);

/// A matrix of the values in row-major order. It is a view of data from the host, so making it
/// runs no kernel.
Tensor make_matrix(const Exacts& values, DType dtype, Device device, std::int64_t columns,
                   Layout layout);

}  // namespace trine::test
