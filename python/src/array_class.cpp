// The class trine.Array and its attributes. trine/_methods.py adds the methods that are functions.
#include <utility>

#include "bind.hpp"
#include "trine/views.hpp"

namespace trine::python {

namespace {

constexpr const char* array_doc =
    R"(An n-dimensional array on one device. Make one with asarray, zeros and the like.

Operations are recorded, and run fused when a value is needed. Slices, transposes and
reshapes are views, as in NumPy: a write through one is seen through all.)";

nb::object byte_strides(const Array& self) {
  Strides strides = self.strides();
  for (std::int64_t& stride : strides) stride *= static_cast<std::int64_t>(itemsize(self.dtype()));
  return to_python(strides);
}

nb::object base_of(const Array& self) {
  return self.base().is_valid() ? nb::borrow(self.base()) : nb::none();
}

nb::object copy_of(const Array& self) {
  Tensor value = self.value();
  // A root can share its value until either is written. A view's would hold on to the whole root.
  if (!self.base().is_valid() && !self.is_borrowed()) return wrap(std::move(value));
  return wrap(unlocked([&] { return copy(std::move(value)); }));
}

// Slots do not check that an object was constructed, so none may exist that was not.
PyObject* refuse_new(PyTypeObject* /*type*/, PyObject* /*arguments*/, PyObject* /*keywords*/) {
  PyErr_SetString(PyExc_TypeError, "make an array with asarray, zeros and the like");
  return nullptr;
}

}  // namespace

ArrayClass add_array_class(nb::module_& module) {
  Slots slots{slot(Py_tp_hash, PyObject_HashNotImplemented), slot(Py_tp_new, refuse_new)};
  add_operator_slots(slots);
  add_indexing_slots(slots);
  add_buffer_slots(slots);
  slots.push_back({0, nullptr});

  ArrayClass array(module, "Array", array_doc, nb::type_slots(slots.data()), nb::is_final());
  Array::type = reinterpret_cast<PyTypeObject*>(array.ptr());
  array
      .def_prop_ro(
          "shape", [](const Array& self) { return to_python(self.shape()); },
          "The length of each axis.")
      .def_prop_ro(
          "ndim", [](const Array& self) { return self.shape().size(); }, "The number of axes.")
      .def_prop_ro(
          "size", [](const Array& self) { return size_of(self.shape()); },
          "The number of elements.")
      .def_prop_ro(
          "dtype", [](const Array& self) { return to_python(self.dtype()); },
          "The type of the elements.")
      .def_prop_ro("device", &Array::device, "Where the elements live.")
      .def_prop_ro("strides", byte_strides, "The bytes between neighbours along each axis.")
      .def_prop_ro("base", base_of, "The array that this one views, or None.")
      .def_prop_ro(
          "writeable", [](const Array& self) { return self.access() == Access::writable; },
          "False for broadcasts, diagonals, windows and read-only memory.")
      .def("_make_read_only", &Array::make_read_only)
      .def("_copy", copy_of);
  return array;
}

}  // namespace trine::python
