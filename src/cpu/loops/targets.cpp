#include "cpu/loops/targets.hpp"

#include <hwy/targets.h>

#include "core/text.hpp"
#include "cpu/loops/loops.hpp"
#include "trine/error.hpp"

namespace trine::detail::cpu {

void limit_instruction_set(std::string_view limit) {
  if (limit != "avx2" && limit != "baseline") {
    fail<ValueError>("TRINE_CPU_LIMIT", '\'', limit, "' is neither 'avx2' nor 'baseline'");
  }
  const std::int64_t best = limit == "avx2" ? HWY_AVX2 : HWY_STATIC_TARGET;
  // Highway gives the better targets the lower bits.
  hwy::DisableTargets((best - 1) & (HWY_STATIC_TARGET - 1));
}

}  // namespace trine::detail::cpu
