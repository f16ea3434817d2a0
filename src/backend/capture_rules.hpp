// What may not be done inside a capture, or to the memory that a recording needs.
#pragma once

#include <string_view>

#include "core/storage.hpp"

namespace trine::detail {

class Backend;

// Each of these three throws CaptureError inside a capture, and otherwise does nothing.

/// For a function that gives values to the host.
void forbid_captured_read(std::string_view function);
/// For a function whose result's shape depends on values.
void forbid_captured_dynamic_shape(std::string_view function);
/// For a move of `source` to another device. It passes if every replay would move the same values.
void forbid_captured_transfer(const Storage& source);

/// Whether a block that has no other user may be written in place. It may not if a recording has it
/// as a constant, or, inside a capture, unless captured work made it.
bool may_overwrite(const Storage& block);
/// Tells a capture that a new block's values do not matter, so that it may be written in place.
void note_unspecified(Backend& backend, const Storage& block);

}  // namespace trine::detail
