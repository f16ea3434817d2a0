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

/// Runs such a job, in several kernels if one cannot bind all of its arrays.
void run_second_pass(Backend& backend, Job job);

}  // namespace trine::detail::gpu
