// Memory that is not trine's own.
#pragma once

#include <string_view>

#include "backend/shared_stream.hpp"
#include "core/storage.hpp"
#include "trine/creation.hpp"

namespace trine::detail {

/// A view of the memory that owns nothing, and has no storage if it has no elements. Throws
/// ValueError for a bad shape, bad strides, or a null or misaligned pointer.
BufferView foreign_view(std::string_view function, const ForeignMemory& memory);

/// The same for a kernel on the device. Throws as shared_stream does, too.
BufferView foreign_view_on(std::string_view function, Device device, const ForeignMemory& memory);

/// A tensor that never writes to the memory, and is free of it after end_loan.
Tensor borrowed_tensor(Device device, BufferView view);
/// end_loan, or failing that revoke_loan. The tensor may be empty.
void end_or_revoke_loan(const Tensor& loan) noexcept;

/// A tensor that owns the memory, and calls `release` once nothing uses it. Throws as foreign_view
/// and shared_stream do, and then does not call it.
Tensor adopt_on(std::string_view function, Device device, const ForeignMemory& memory,
                bool is_writable, std::function<void()> release);

/// Null for the CPU. Throws DeviceError for a device whose memory has no addresses.
SharedStream* shared_stream(std::string_view function, Device device);

/// Whether any memory is borrowed at present. Takes no lock.
bool has_loans();
/// Whether the block is that of a borrowed_tensor.
bool is_loan(const Storage& block);
/// Whether any of the block is borrowed at present.
bool overlaps_loan(const Storage& block);

}  // namespace trine::detail
