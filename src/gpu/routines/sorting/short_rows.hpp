// Rows that fit in a tile, which one launch sorts.
#pragma once

#include "gpu/routines/sorting/rows.hpp"

namespace trine::detail::gpu {

/// A stable sort. All the rows together span no more than max_rows_span.
void sort_short_rows(GpuBackend& backend, const KeyRule& rule, const Rows& source,
                     const Rows& destination);

}  // namespace trine::detail::gpu
