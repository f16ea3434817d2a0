#include "backend/zeros.hpp"

namespace trine::detail {

void write_zeros(Backend& backend, const BufferView& view) {
  const Plan plan{{{.kind = StepKind::constant, .dtype = view.dtype},
                   {.kind = StepKind::store, .dtype = view.dtype, .operand_count = 1}}};
  Launch launch{view.size(), 1, {{view.storage.get(), view.offset, 1}}, {Constant()}};
  launch.simplify();
  backend.run(plan, launch);
}

}  // namespace trine::detail
