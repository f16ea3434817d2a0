#include "backend/maps.hpp"

namespace trine::detail {

scalar::Element apply_map(const Step& step, std::span<const scalar::Element> operands) {
  return scalar::apply(step.op, step.dtype, operands);
}

std::string map_name(const Step& step) { return std::string(info(step.op).name); }

}  // namespace trine::detail
