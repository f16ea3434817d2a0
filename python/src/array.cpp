#include "array.hpp"

#include <optional>

#include "convert.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine::python {

namespace {

template <class... Parts>
nb::object make_array(Parts&&... parts) {
  nb::object object = nb::inst_alloc(reinterpret_cast<PyObject*>(Array::type));
  new (nb::inst_ptr<Array>(object)) Array(std::forward<Parts>(parts)...);
  nb::inst_mark_ready(object);
  return object;
}

nb::object make_view(nb::object root, Placement placement, Access access) {
  nb::object view = make_array(std::move(root), std::move(placement));
  if (access == Access::read_only) Array::from(view)->make_read_only();
  return view;
}

Tensor part_of(Tensor root, const Placement& part) {
  return as_strided(std::move(root), part.shape, part.strides, part.offset);
}

// Raises a flag while it lives.
class Busy {
 public:
  explicit Busy(std::atomic<bool>& flag) : flag_(flag) { flag_.store(true); }
  Busy(const Busy&) = delete;
  Busy& operator=(const Busy&) = delete;
  ~Busy() {
    flag_.store(false);
    flag_.notify_all();
  }

 private:
  std::atomic<bool>& flag_;
};

}  // namespace

Array::Array(nb::object root, Placement placement)
    : root_(from(root)),
      base_(std::move(root)),
      placement_(std::make_unique<const Placement>(std::move(placement))) {}

bool Array::is_same_view(const Array& other) const {
  if (this == &other) return true;
  return shares_root(other) && placement_ && other.placement_ && *placement_ == *other.placement_;
}

// The flag changes only under the GIL, so it stays down once this has seen it so.
void Array::wait_for_writer() const {
  while (is_being_written_.load()) {
    const Unlocked scope;
    is_being_written_.wait(true);
  }
}

Tensor Array::viewed_value() const {
  Tensor root = root_->settled();
  const Unlocked scope(is_heavy(root.device(), root.shape()));
  return part_of(std::move(root), *placement_);
}

void Array::write_root(const std::function<void(Tensor&)>& edit, bool is_brief) {
  if (access_ == Access::read_only) {
    throw ValueError("assign: the array is read-only; write to a copy");
  }
  Tensor& tensor = root_->tensor_;
  Loan* const loan = root_->loan_.get();
  root_->wait_for_writer();
  const Busy busy(root_->is_being_written_);
  const Unlocked scope(!is_brief || is_heavy(tensor.device(), tensor.shape()));
  if (loan == nullptr) {
    edit(tensor);
    return;
  }
  tensor = Tensor();
  try {
    loan->write(edit);
  } catch (...) {
    tensor = loan->tensor();
    throw;
  }
  tensor = loan->tensor();
}

void Array::write(const std::function<void(Tensor&)>& edit) {
  if (!placement_) {
    write_root(edit, false);
    return;
  }
  write_root([&](Tensor& root) { edit_strided(root, *placement_, edit); }, false);
}

void Array::update(const std::function<Tensor(Tensor)>& compute) {
  if (!placement_) {
    write_root([&](Tensor& root) { root = compute(root); }, true);
    return;
  }
  const auto edit_root = [&](Tensor& root) {
    Tensor result = compute(part_of(root, *placement_));
    // A lender's memory must be written in place, so nothing may be left that reads it.
    if (is_borrowed()) result = copy(std::move(result));
    edit_strided(root, *placement_, [&](Tensor& part) { part = std::move(result); });
  };
  write_root(edit_root, false);
}

nb::object wrap(Tensor&& tensor) { return make_array(std::move(tensor)); }

nb::object wrap_borrowed(const ForeignMemory& memory, nb::object owner, Access access) {
  for (const std::int64_t extent : memory.shape) {
    if (extent == 0) return wrap(empty(memory.shape, {memory.dtype, Device()}));
  }
  auto loan = std::make_unique<Loan>(memory, std::move(owner));
  Placement placement = loan->placement();
  nb::object root = make_array(std::move(loan));
  // It spans the gaps between the lender's elements, too.
  Array::from(root)->make_read_only();
  return make_view(std::move(root), std::move(placement), access);
}

Viewer::Viewer(nb::handle source) : source_(as_array(source)), array_(Array::from(source_)) {
  Array& root = *array_->root_;
  // Placements count row-major elements. The copy stays pending, and is made once at most.
  if (!root.settled().is_contiguous()) root.tensor_ = contiguous(root.tensor_);
  root_value_ = root.tensor_;
}

Tensor Viewer::value() const {
  return array_->placement_ ? part_of(root_value_, *array_->placement_) : root_value_;
}

nb::object Viewer::wrap(Tensor&& result, Access access) const {
  std::optional<Placement> placement = locate(result, root_value_);
  if (!placement) return python::wrap(std::move(result));
  return make_view(array_->base_.is_valid() ? array_->base_ : source_, *std::move(placement),
                   access == Access::writable ? array_->access_ : access);
}

nb::object Viewer::wrap(std::vector<Tensor>&& results, Access access) const {
  nb::list views;
  for (Tensor& result : results) views.append(wrap(std::move(result), access));
  return nb::tuple(views);
}

}  // namespace trine::python
