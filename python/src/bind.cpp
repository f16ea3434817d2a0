#include "bind.hpp"

#include <algorithm>
#include <deque>
#include <string>

#include "symbols.hpp"
#include "trine/error.hpp"

namespace trine::python {

namespace {

struct Definition {
  std::string name;
  PyMethodDef method;  ///< It points into the name.
  std::size_t count;
  std::function<nb::object(Arguments)> body;
};

PyObject* call_definition(PyObject* capsule, PyObject* const* given, Py_ssize_t count) {
  return guarded([&] {
    const auto& definition = *static_cast<Definition*>(PyCapsule_GetPointer(capsule, nullptr));
    const Arguments call(given, static_cast<std::size_t>(count));
    if (definition.count != any_count && call.size() != definition.count) {
      throw TypeError(definition.name + ": takes " + std::to_string(definition.count) +
                      " arguments");
    }
    if (has_symbol(call)) return call_on_symbols(definition.method.ml_name, call);
    return definition.body(call);
  });
}

}  // namespace

void define(nb::module_& module, const char* name, std::size_t count,
            std::function<nb::object(Arguments)> body) {
  // Never released: the function may be called until the interpreter ends.
  static auto* const definitions = new std::deque<Definition>;
  Definition& definition = definitions->emplace_back(Definition{name, {}, count, std::move(body)});
  definition.method = {definition.name.c_str(), as_method(call_definition), METH_FASTCALL, nullptr};
  const nb::object capsule = checked(PyCapsule_New(&definition, nullptr, nullptr));
  module.attr(name) = checked(PyCFunction_New(&definition.method, capsule.ptr()));
}

std::size_t position_of(std::string_view what, const std::string& word,
                        std::initializer_list<std::string_view> choices) {
  const auto* found = std::ranges::find(choices, word);
  if (found != choices.end()) return static_cast<std::size_t>(found - choices.begin());
  std::string message = std::string(what) + " must be one of ";
  for (const std::string_view choice : choices) message.append("'").append(choice).append("', ");
  throw ValueError(message + "not '" + word + "'");
}

Array& target_of(nb::handle object) {
  Array* array = Array::from(object);
  if (array == nullptr) refuse("a trine array to write to", object);
  return *array;
}

}  // namespace trine::python
