// Division for formulas that damp its error, where a GPU's own is several times faster.
#pragma once

#include <cstdint>

#include "scalar/builder.hpp"

namespace trine::detail::scalar {

/// The immediate of such a divide. A back end may ignore it.
inline constexpr std::uint64_t may_be_rough = 1;

/// a / b for floats of one type: within 2.5 ulp, or 0 for an f32 b past 2^126.
inline Value rough_quotient(Value a, Value b) {
  return a.builder().emit(Opcode::divide, a.type(), {a, b}, may_be_rough);
}

}  // namespace trine::detail::scalar
