// The class behind trine/_shortcut.py: a Python function whose common calls skip its body.
#include <algorithm>
#include <array>
#include <cstddef>
#include <memory>

#include "bind.hpp"
#include "trine/error.hpp"

// After Python.h.
#include <structmember.h>

namespace trine::python {

namespace {

constexpr std::size_t max_parameters = 8;

// One parameter of the native function, as the Python function takes it.
struct NativeParameter {
  Py_ssize_t position;  ///< -1 if it is only a keyword.
  PyObject* keyword;    ///< Interned, or None.
  PyObject* fallback;   ///< The default, or null.
};

struct Shortcut {
  PyObject header;
  vectorcallfunc call;
  PyObject* attributes;
  PyObject* parts;  ///< The constructor's arguments, which keep all that follows alive.
  PyObject* function;
  PyObject* native;
  std::size_t count;  ///< Or any_count, if the positional arguments pass as they are.
  std::array<NativeParameter, max_parameters> parameters;
};

// Gives false unless the call names only the native function's parameters, each once.
bool arrange(const Shortcut& self, Arguments positional, Arguments keywords, PyObject** arranged) {
  std::size_t used = 0;
  for (std::size_t k = 0; k < self.count; ++k) {
    const NativeParameter& parameter = self.parameters[k];
    auto place = static_cast<std::size_t>(parameter.position);
    if (place >= positional.size()) {
      const auto found = std::ranges::find(keywords, parameter.keyword);
      place = positional.size() + static_cast<std::size_t>(found - keywords.begin());
    }
    const bool is_given = place < positional.size() + keywords.size();
    // The keywords' values follow the positional arguments.
    arranged[k] = is_given ? *(positional.data() + place) : parameter.fallback;
    if (arranged[k] == nullptr) return false;
    used += is_given ? 1 : 0;
  }
  return used == positional.size() + keywords.size();
}

PyObject* call_native(const Shortcut& self, Arguments positional, Arguments keywords) {
  std::array<PyObject*, max_parameters> arranged{};
  if (self.count == any_count) {
    if (!keywords.empty()) Py_RETURN_NOTIMPLEMENTED;
    return PyObject_Vectorcall(self.native, positional.data(), positional.size(), nullptr);
  }
  if (!arrange(self, positional, keywords, arranged.data())) Py_RETURN_NOTIMPLEMENTED;
  return PyObject_Vectorcall(self.native, arranged.data(), self.count, nullptr);
}

PyObject* call_shortcut(PyObject* object, PyObject* const* given, std::size_t flagged_count,
                        PyObject* keywords) {
  const auto& self = *reinterpret_cast<Shortcut*>(object);
  const Arguments positional(given, static_cast<std::size_t>(PyVectorcall_NARGS(flagged_count)));
  PyObject* result =
      call_native(self, positional, keywords != nullptr ? items_of(keywords) : Arguments());
  if (result != Py_NotImplemented) return result;
  Py_DECREF(result);
  return PyObject_Vectorcall(self.function, given, flagged_count, keywords);
}

// Each is (position, keyword) or (position, keyword, default).
void read_parameters(Shortcut& self, nb::handle list) {
  if (!PyTuple_Check(list.ptr()) || nb::len(list) > max_parameters) refuse("parameters", list);
  for (PyObject* entry : items_of(list)) {
    if (!PyTuple_Check(entry) || nb::len(entry) < 2) refuse("a parameter", entry);
    const Arguments facts = items_of(entry);
    self.parameters.at(self.count++) = {convert<std::int64_t>(facts[0]), facts[1],
                                        facts.size() > 2 ? facts[2] : nullptr};
  }
}

// (function, native, parameters or None)
PyObject* new_shortcut(PyTypeObject* type, PyObject* parts, PyObject* /*keywords*/) {
  return guarded([&] {
    const Arguments given = items_of(parts);
    if (given.size() != 3) throw TypeError("Shortcut: takes 3 arguments");
    nb::object object = checked(PyType_GenericAlloc(type, 0));
    auto& self = *reinterpret_cast<Shortcut*>(object.ptr());
    self.call = call_shortcut;
    self.parts = Py_NewRef(parts);
    self.function = given[0];
    self.native = given[1];
    if (given[2] == Py_None) {
      self.count = any_count;
    } else {
      read_parameters(self, given[2]);
    }
    return object;
  });
}

void destroy_shortcut(PyObject* object) {
  PyTypeObject* type = Py_TYPE(object);
  Py_XDECREF(reinterpret_cast<Shortcut*>(object)->attributes);
  Py_XDECREF(reinterpret_cast<Shortcut*>(object)->parts);
  PyObject_Free(object);
  Py_DECREF(type);
}

PyObject* bind_to_instance(PyObject* self, PyObject* instance, PyObject* /*type*/) {
  return instance == nullptr ? Py_NewRef(self) : PyMethod_New(self, instance);
}

PyObject* describe_shortcut(PyObject* self) {
  return PyObject_Repr(reinterpret_cast<Shortcut*>(self)->function);
}

// pickle then stores it by name, as it does a function.
PyObject* name_shortcut(PyObject* self, PyObject* /*unused*/) {
  return PyObject_GetAttrString(self, "__qualname__");
}

}  // namespace

void add_shortcut_class(nb::module_& module) {
  // CPython keeps pointers to these. Each list ends in a blank entry.
  static std::array<PyMemberDef, 3> members{
      {{"__vectorcalloffset__", T_PYSSIZET, offsetof(Shortcut, call), READONLY, nullptr},
       {"__dictoffset__", T_PYSSIZET, offsetof(Shortcut, attributes), READONLY, nullptr}}};
  static std::array<PyGetSetDef, 2> attributes{
      {{"__dict__", PyObject_GenericGetDict, nullptr, nullptr, nullptr}}};
  static std::array<PyMethodDef, 2> methods{{{"__reduce__", name_shortcut, METH_NOARGS, nullptr}}};
  Slots slots{slot(Py_tp_new, new_shortcut),
              slot(Py_tp_dealloc, destroy_shortcut),
              slot(Py_tp_call, PyVectorcall_Call),
              slot(Py_tp_descr_get, bind_to_instance),
              slot(Py_tp_repr, describe_shortcut),
              slot(Py_tp_members, members.data()),
              slot(Py_tp_getset, attributes.data()),
              slot(Py_tp_methods, methods.data()),
              {}};
  PyType_Spec spec{"trine._core.Shortcut", sizeof(Shortcut), 0,
                   Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_HAVE_VECTORCALL |
                       Py_TPFLAGS_METHOD_DESCRIPTOR,
                   slots.data()};
  module.attr("Shortcut") = checked(PyType_FromSpec(&spec));
}

}  // namespace trine::python
