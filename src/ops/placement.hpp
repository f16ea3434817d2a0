// Checking a caller's strided view of a tensor's row-major elements.
#pragma once

#include <cstdint>
#include <string_view>

#include "core/layout.hpp"

namespace trine::detail {

/// The number of elements in a view of `size` elements. Throws ValueError if it reaches outside.
std::int64_t checked_view(std::string_view function, const Layout& view, std::int64_t size);
/// Whether a view shows all of `size` elements, only permuted, reshaped or broadcast.
bool shows_whole(const Layout& view, std::int64_t size);

}  // namespace trine::detail
