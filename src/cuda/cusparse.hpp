// One solve with a sparse triangle by cuSPARSE, which is opened at run time. Its products are no
// faster than the portable ones.
#pragma once

#include "backend/backend.hpp"
#include "cuda/context.hpp"

namespace trine::detail::cuda {

/// The library is opened at the first job that suits it. If it is missing, the host goes on finding
/// the order of a triangle's rows.
void add_cusparse(const Context& context, Backend& backend);

}  // namespace trine::detail::cuda
