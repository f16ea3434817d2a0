// Writing a formed job down as a plan and a launch.
#pragma once

#include "graph/job.hpp"

namespace trine::detail {

Task write_task(Forming& forming, const Job& job);

/// The buffers that the task's arrays take, as Limits counts them.
std::size_t buffers_of(const Task& task, Survey& survey);

}  // namespace trine::detail
