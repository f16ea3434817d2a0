// Recording and replaying the CPU's work, as a list of plans and routines' calls.
#pragma once

#include <functional>
#include <memory>

#include "backend/backend.hpp"
#include "backend/command.hpp"

namespace trine::detail {

/// Runs a plan, and logs it with the thread's recorder.
void record_plan(Backend& backend, const std::shared_ptr<Kernel>& kernel, const Launch& launch);

/// Makes the back end's routines log their calls with the calling thread's recorder, if it has one.
void make_routines_recordable(Backend& backend);

/// Calls `check` with a view of the CPU's memory. Inside a capture each replay does so again, with
/// the values that the view has then, so `check` must own all that it refers to.
void inspect(const BufferView& view, const std::function<void(const BufferView&)>& check);

/// Runs the commands one by one. Its places may have any offset.
std::unique_ptr<Replay> make_host_replay(Commands commands);

}  // namespace trine::detail
