// What a list of indices picks.
#pragma once

#include <span>

#include "core/layout.hpp"
#include "trine/indexing.hpp"

namespace trine::detail {

/// The list's tensor, or null if it has none. Throws IndexError if that is not the only entry, or
/// is neither integers nor a bool mask of x's shape, and ValueError if it is on another device.
const Tensor* tensor_index(const Tensor& x, std::span<const Index> indices);

/// The elements of x that integers, slices, an ellipsis and new axes pick. Throws IndexError.
Layout indexed_layout(const Tensor& x, std::span<const Index> indices);

/// Whether the indices, which give that layout, pick all of x, in x's own order.
bool picks_everything(const Tensor& x, std::span<const Index> indices, const Layout& layout);

}  // namespace trine::detail
