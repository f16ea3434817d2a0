// Which short reductions are written out as maps, so that they fuse with any consumer.
#pragma once

#include "graph/survey.hpp"

namespace trine::detail {

/// Sets Entry::unrolled and Entry::copies.
void choose_unrolling(Survey& survey);

}  // namespace trine::detail
