// 8- and 16-bit dtypes, which are computed in 32-bit registers.
#pragma once

#include "scalar/element.hpp"

namespace trine::detail::scalar {

/// A value of the dtype's register type as the dtype holds it: a narrow integer wraps, and a narrow
/// float rounds to nearest even. Other dtypes are left alone.
Value fit(Value value, DType dtype);

/// An f64 as an f32 that `fit` takes to the narrow float nearest to the f64.
Value shorten_to_odd(Value wide);
/// The same for an integer of any width.
Value integer_to_odd(Value integer);

}  // namespace trine::detail::scalar
