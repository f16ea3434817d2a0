// Grouping the nodes of a survey into kernels.
#pragma once

#include "graph/schedule.hpp"
#include "graph/survey.hpp"

namespace trine::detail {

/// Takes the cut nodes in record order. Each joins a recent kernel that has work in common with it,
/// or else starts one, and the uncut nodes behind it are computed there too. The tasks lack their
/// kernels. Throws ValueError if one op is more than the device can take.
Schedule make_schedule(Survey& survey);

}  // namespace trine::detail
