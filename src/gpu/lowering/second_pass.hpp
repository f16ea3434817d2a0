// Finishing a reduction whose rows were shared among groups or launches.
#pragma once

#include <cstdint>
#include <vector>

#include "gpu/lowering/job.hpp"

namespace trine::detail::gpu {

/// The job that finishes a reduction: it reduces `partials`, arrays (parts, rows) as in
/// Summary::accumulators, and runs the row steps.
Job second_pass(const Plan& plan, const Launch& launch, const std::vector<BufferView>& partials,
                std::int64_t parts);

/// Such a job, or several that do its work if one kernel cannot bind all of its arrays.
std::vector<Job> within_limits(Job job, const Limits& limits, const Allocate& allocate);

}  // namespace trine::detail::gpu
