// Clearing memory, for routines.
#pragma once

#include "backend/backend.hpp"

namespace trine::detail {

/// Fills a contiguous view with zeros.
void write_zeros(Backend& backend, const BufferView& view);

}  // namespace trine::detail
