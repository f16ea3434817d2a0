// Fences, as copies into buffers that are then mapped.
#pragma once

#include <memory>

#include "backend/fence.hpp"
#include "webgpu/native/queue.hpp"

namespace trine::detail::webgpu {

/// Submits the batch, with copies of the status word and of a range that may be empty. The fence
/// needs only the context after that, so it is waited for without the queue's lock.
std::unique_ptr<Fence> queue_fence(const Context& context, Queue& queue, WGPUBuffer status,
                                   const BufferRange& source);

}  // namespace trine::detail::webgpu
