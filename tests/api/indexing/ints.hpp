#pragma once

#include "trine/trine.hpp"

namespace trine::test {

/// Written-out indices, in a dtype that every device holds.
inline Tensor ints(const NestedList& values) { return array(values, {.dtype = int32}); }

}  // namespace trine::test
