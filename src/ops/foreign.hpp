// Host memory that is not trine's own.
#pragma once

#include <string_view>

#include "core/storage.hpp"
#include "trine/creation.hpp"

namespace trine::detail {

/// A view of the memory that owns nothing, and has no storage if it has no elements. Throws
/// ValueError for a bad shape, bad strides, or a null or misaligned pointer.
BufferView foreign_view(std::string_view function, const ForeignMemory& memory);

/// Whether any of the block is borrowed at present.
bool overlaps_loan(const Storage& block);

}  // namespace trine::detail
