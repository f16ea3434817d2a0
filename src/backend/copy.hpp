// The plain copy, for routines.
#pragma once

#include "backend/backend.hpp"

namespace trine::detail {

/// Copies between two views of one shape, in different blocks, and casts as astype does.
void copy_view(Backend& backend, const BufferView& source, const BufferView& destination);

}  // namespace trine::detail
