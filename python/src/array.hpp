// The array object, which gives trine's values NumPy's aliasing.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "interpreter.hpp"
#include "loan.hpp"
#include "trine/placement.hpp"
#include "trine/tensor.hpp"

namespace trine::python {

enum class Access : bool { read_only, writable };

/// Either a root, which has a tensor, or a view, which has a root and a Placement in it.
///
/// A write replaces or edits the root's tensor, so every view sees it, while earlier results keep
/// the old value. A view holds no tensor, so it never makes a write copy the root.
///
/// Every member needs the GIL. A write releases it, and then other threads wait for that root.
class Array {
 public:
  explicit Array(Tensor&& tensor) : tensor_(std::move(tensor)) {}
  explicit Array(std::unique_ptr<Loan> loan) : tensor_(loan->tensor()), loan_(std::move(loan)) {}
  Array(nb::object root, Placement placement);
  Array(const Array&) = delete;
  Array& operator=(const Array&) = delete;
  ~Array() { tensor_ = Tensor(); }  // Before the loan ends, or it would copy the memory for this.

  /// The Python class.
  static inline PyTypeObject* type = nullptr;
  /// Null unless the object is an array.
  static Array* from(nb::handle object) {
    return Py_TYPE(object.ptr()) == type ? nb::inst_ptr<Array>(object) : nullptr;
  }

  const Shape& shape() const { return placement_ ? placement_->shape : settled().shape(); }
  Strides strides() const { return placement_ ? placement_->strides : settled().strides(); }
  DType dtype() const { return root_->settled().dtype(); }
  Device device() const { return root_->settled().device(); }

  /// The object of a view's root, or null.
  nb::handle base() const { return base_; }
  bool shares_root(const Array& other) const { return root_ == other.root_; }
  /// Whether both are the same elements in the same order.
  bool is_same_view(const Array& other) const;
  bool is_borrowed() const { return root_->loan_ != nullptr; }
  Access access() const { return access_; }
  void make_read_only() { access_ = Access::read_only; }

  /// The elements as they are now.
  Tensor value() const { return placement_ ? viewed_value() : settled(); }

  /// Lets `edit` change the elements, without the GIL. Throws ValueError if they are read-only.
  void write(const std::function<void(Tensor&)>& edit);
  /// Replaces all elements by what `compute` makes of them, which must be of the same form. Unlike
  /// an `edit`, it may use other views of the root at no cost.
  void update(const std::function<Tensor(Tensor)>& compute);

 private:
  friend class Viewer;

  const Tensor& settled() const {
    if (is_being_written_.load(std::memory_order_acquire)) wait_for_writer();
    return tensor_;
  }
  void wait_for_writer() const;
  Tensor viewed_value() const;
  void write_root(const std::function<void(Tensor&)>& edit, bool is_brief);

  Tensor tensor_;
  Array* root_ = this;
  nb::object base_;
  std::unique_ptr<const Placement> placement_;
  std::unique_ptr<Loan> loan_;
  std::atomic<bool> is_being_written_{false};
  Access access_ = Access::writable;
};

/// A new root.
nb::object wrap(Tensor&& tensor);
/// An array over memory that `owner` keeps alive. Writes reach that memory.
nb::object wrap_borrowed(const ForeignMemory& memory, nb::object owner, Access access);

inline std::int64_t size_of(const Shape& shape) {
  std::int64_t size = 1;
  for (const std::int64_t extent : shape) size *= extent;
  return size;
}

/// Whether recording an op on such an array may take long enough to release the GIL for.
inline bool is_heavy(Device device, const Shape& shape) {
  return !device.is_cpu() || size_of(shape) > 4096;
}

/// Runs a function of the C++ API on an array, and ties the views that it returns to the array.
class Viewer {
 public:
  /// Anything that is not an array goes through asarray.
  explicit Viewer(nb::handle source);

  /// The function's argument. Needs no GIL.
  Tensor value() const;
  /// A view of the array if the result lies in it, and otherwise a new root.
  nb::object wrap(Tensor&& result, Access access = Access::writable) const;
  nb::object wrap(std::vector<Tensor>&& results, Access access = Access::writable) const;

 private:
  nb::object source_;
  Array* array_;
  Tensor root_value_;
};

}  // namespace trine::python
