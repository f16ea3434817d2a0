#include "loan.hpp"

#include <cstddef>
#include <utility>

#include "trine/views.hpp"

namespace trine::python {

Loan::Loan(const ForeignMemory& memory, nb::object owner) : owner_(std::move(owner)) {
  // Borrowing the array as it is checks it, and fills in the strides.
  const Borrow checked_array(memory);
  placement_ = {memory.shape, checked_array.tensor().strides()};
  std::int64_t length = 1;
  for (std::size_t axis = 0; axis < memory.shape.size(); ++axis) {
    const std::int64_t reach = (memory.shape[axis] - 1) * placement_.strides[axis];
    if (reach < 0) placement_.offset -= reach;
    length += reach < 0 ? -reach : reach;
  }
  const std::size_t before = static_cast<std::size_t>(placement_.offset) * itemsize(memory.dtype);
  stretch_ = {static_cast<const std::byte*>(memory.data) - before, memory.dtype, length};
  borrow_.emplace(stretch_);
}

Loan::~Loan() {
  const Unlocked scope;  // Ending a borrow evaluates its readers.
  borrow_.reset();
}

void Loan::write(const std::function<void(Tensor&)>& edit) {
  borrow_->end();
  borrow_.emplace(stretch_);
  Tensor edited = adopt(stretch_, {});
  edit(edited);
  if (!shares_memory(edited, tensor())) {
    edited.copy_to(const_cast<void*>(stretch_.data), stretch_.dtype, Strides(1));
  }
}

}  // namespace trine::python
