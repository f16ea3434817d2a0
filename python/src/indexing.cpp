// a[key] and a[key] = value.
#include "trine/indexing.hpp"

#include <algorithm>
#include <span>
#include <utility>
#include <variant>

#include "bind.hpp"
#include "trine/capture.hpp"
#include "trine/elementwise.hpp"
#include "trine/error.hpp"
#include "trine/views.hpp"

namespace trine::python {

namespace {

Index tensor_index(nb::handle entry, const Array& indexed) {
  if (const Array* array = Array::from(entry)) return array->value();
  const nb::object array =
      from_package("_importing", "as_index")(entry, to_python(indexed.device()));
  return convert<Tensor>(array);
}

Index to_index(nb::handle entry, const Array& indexed) {
  PyObject* const object = entry.ptr();
  if (PySlice_Check(object)) {
    Py_ssize_t start = 0;
    Py_ssize_t stop = 0;
    Py_ssize_t step = 0;
    if (PySlice_Unpack(object, &start, &stop, &step) != 0) nb::raise_python_error();
    return Slice{start, stop, step};
  }
  if (object == Py_None) return newaxis;
  if (object == Py_Ellipsis) return ellipsis;
  // Arrays, NumPy's too, have __index__ whatever they hold.
  const bool is_integer =
      PyLong_CheckExact(object) ||
      (PyIndex_Check(object) != 0 && !PyBool_Check(object) && !nb::hasattr(entry, "__len__"));
  if (is_integer) return convert<std::int64_t>(entry);
  return tensor_index(entry, indexed);
}

bool is_integer_scalar(PyObject* entry) {
  const Array* array = Array::from(entry);
  return array != nullptr && array->is_scalar() && is_integer(array->dtype());
}

class Key {
 public:
  Key(PyObject* key, const Array& indexed)
      : first_(PyTuple_Check(key) ? Index(whole) : to_index(key, indexed)), indices_(&first_, 1) {
    if (!PyTuple_Check(key)) return;
    list_.reserve(items_of(key).size());
    for (PyObject* entry : items_of(key)) list_.push_back(to_index(entry, indexed));
    indices_ = list_;
  }
  Key(const Key&) = delete;
  Key& operator=(const Key&) = delete;
  ~Key() = default;

  std::span<const Index> indices() const { return indices_; }
  template <class Kind>
  bool has() const {
    return std::ranges::any_of(indices_, is<Kind>);
  }

  /// In NumPy `a[argmax(b)]` is a view, so its place is read, unless only one element is picked.
  void read_scalars_of_view(PyObject* key, const Array& indexed) {
    if (detail::Recording::is_in_progress()) return;  // A capture cannot read, so it gathers.
    const Arguments entries = PyTuple_Check(key) ? items_of(key) : Arguments(&key, 1);
    const auto scalars = std::ranges::count_if(entries, is_integer_scalar);
    if (scalars != std::ranges::count_if(indices_, is<Tensor>)) return;
    const auto integers = scalars + std::ranges::count_if(indices_, is<std::int64_t>);
    if (integers == std::ssize(entries) && integers == std::ssize(indexed.shape())) return;
    for (std::size_t k = 0; k < entries.size(); ++k) {
      if (is_integer_scalar(entries[k])) indices_[k] = convert<std::int64_t>(entries[k]);
    }
  }

 private:
  template <class Kind>
  static bool is(const Index& entry) {
    return std::holds_alternative<Kind>(entry.value);
  }

  Index first_;  ///< A key that is not a tuple needs no list.
  std::vector<Index> list_;
  std::span<Index> indices_;
};

// NumPy's a[i] is a number, which later writes leave alone. A pending copy is one too, and unlike
// a view it lets those writes happen in place.
Tensor snapshot(Tensor element) {
  if (element.dtype() == bool_) return logical_or(std::move(element), false);
  return positive(std::move(element));
}

nb::object get_item(PyObject* self, const Key& key) {
  if (key.has<Tensor>()) {
    Tensor value = Array::from(self)->value();
    return Array::as_result(wrap(unlocked([&] { return index(std::move(value), key.indices()); })));
  }
  Viewer viewer(self);
  Tensor part = [&] {
    const LazilyUnlocked scope;
    return index(viewer.take_value(), key.indices());
  }();
  if (part.ndim() == 0 && !key.has<Ellipsis>()) {
    return Array::as_result(wrap_recorded([&] { return snapshot(std::move(part)); }));
  }
  return part.size() > 0 ? viewer.wrap_view(std::move(part)) : wrap(std::move(part));
}

// `a[key] += b` ends by assigning the view that it has just changed to itself.
bool is_already_there(PyObject* self, const Key& key, PyObject* value) {
  const Array* source = Array::from(value);
  const Array& target = *Array::from(self);
  if (source == nullptr || key.has<Tensor>() || !source->shares_root(target)) return false;
  return target.access() == Access::writable &&
         source->is_same_view(*Array::from(get_item(self, key)));
}

PyObject* subscript(PyObject* self, PyObject* key) {
  return guarded([&] {
    const Array& indexed = *Array::from(self);
    Key entries(key, indexed);
    if (entries.has<Tensor>()) entries.read_scalars_of_view(key, indexed);
    return get_item(self, entries);
  });
}

int assign_subscript(PyObject* self, PyObject* subscripts, PyObject* value) {
  return guarded([&] {
    if (value == nullptr) throw ValueError("an array's elements cannot be deleted");
    Array& target = *Array::from(self);
    const Key key(subscripts, target);
    if (is_already_there(self, key, value)) return 0;
    Operand operand = value_for(target, value);
    target.write([&](Tensor& x) { assign(x, key.indices(), std::move(operand)); });
    return 0;
  });
}

Py_ssize_t length(PyObject* self) {
  return guarded([&]() -> Py_ssize_t {
    const Shape& shape = Array::from(self)->shape();
    if (shape.empty()) throw TypeError("len: a 0-d array has no length");
    return shape[0];
  });
}

}  // namespace

void add_indexing_slots(Slots& slots) {
  slots.push_back(slot(Py_mp_subscript, subscript));
  slots.push_back(slot(Py_mp_ass_subscript, assign_subscript));
  slots.push_back(slot(Py_mp_length, length));
}

}  // namespace trine::python
