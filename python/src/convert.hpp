// Python objects as arguments of the C++ API, and its results as Python objects.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "array.hpp"
#include "interpreter.hpp"
#include "trine/tensor.hpp"

namespace trine::python {

/// The arguments of one call, which decide what the lists and huge integers among them become.
using Arguments = std::span<PyObject* const>;

inline Arguments items_of(nb::handle tuple) {
  return {PySequence_Fast_ITEMS(tuple.ptr()),
          static_cast<std::size_t>(PyTuple_GET_SIZE(tuple.ptr()))};
}

/// Names the type that from_python makes. Each overload throws TypeError for an unfit object.
template <class T>
using As = std::type_identity<T>;

bool from_python(As<bool>, nb::handle object, Arguments call = {});
std::int64_t from_python(As<std::int64_t>, nb::handle object, Arguments call = {});
int from_python(As<int>, nb::handle object, Arguments call = {});
double from_python(As<double>, nb::handle object, Arguments call = {});
std::string from_python(As<std::string>, nb::handle object, Arguments call = {});
DType from_python(As<DType>, nb::handle object, Arguments call = {});
Device from_python(As<Device>, nb::handle object, Arguments call = {});
/// An integer or a sequence of them.
Shape from_python(As<Shape>, nb::handle object, Arguments call = {});
/// As Shape, or None for all.
Axes from_python(As<Axes>, nb::handle object, Arguments call = {});
/// An axis or a count; a bool is neither.
AnyInteger from_python(As<AnyInteger>, nb::handle object, Arguments call = {});
/// A Python number, or the value of a 0-d array. An integer past 64 bits counts as a float in a
/// call that has floats, and otherwise throws ValueError.
Scalar from_python(As<Scalar>, nb::handle object, Arguments call = {});
/// An array's value. Anything else goes through asarray, to the device of the call's first array.
Tensor from_python(As<Tensor>, nb::handle object, Arguments call = {});
/// As Tensor, but Python's own numbers stay weak.
Operand from_python(As<Operand>, nb::handle object, Arguments call = {});

template <class T>
std::optional<T> from_python(As<std::optional<T>>, nb::handle object, Arguments call = {}) {
  if (object.is_none()) return std::nullopt;
  return from_python(As<T>{}, object, call);
}

template <class T>
std::vector<T> from_python(As<std::vector<T>>, nb::handle object, Arguments /*call*/ = {}) {
  const nb::object tuple = checked(PySequence_Tuple(object.ptr()));
  const Arguments items = items_of(tuple);
  std::vector<T> values;
  values.reserve(items.size());
  for (PyObject* item : items) values.push_back(from_python(As<T>{}, item, items));
  return values;
}

template <class T>
T convert(nb::handle object, Arguments call = {}) {
  return from_python(As<T>{}, object, call);
}

/// Whether the object is exactly a bool, an int, a float or a complex. NumPy's scalars are not.
inline bool is_python_number(nb::handle object) {
  const PyTypeObject* type = Py_TYPE(object.ptr());
  return type == &PyFloat_Type || type == &PyLong_Type || type == &PyBool_Type ||
         type == &PyComplex_Type;
}
/// Nothing for an integer past 64 bits.
std::optional<Scalar> exact_integer(nb::handle integer);

/// The object itself if it is an array, and otherwise asarray of it.
nb::object as_array(nb::handle object, std::optional<DType> dtype = {},
                    std::optional<Device> device = {});

/// What to write into `target`: as Operand, but a list takes the target's dtype.
Operand value_for(const Array& target, nb::handle object);

inline nb::object to_python(Tensor&& tensor) { return wrap(std::move(tensor)); }
/// A result that is an array in NumPy, and never a scalar.
struct Created {
  Tensor tensor;
};
inline nb::object to_python(Created&& result) { return wrap(std::move(result.tensor)); }
inline nb::object to_python(bool value) { return nb::bool_(value); }
inline nb::object to_python(int value) { return nb::int_(value); }
inline nb::object to_python(const std::string& text) { return nb::str(text.data(), text.size()); }
nb::object to_python(Device device);
nb::object to_python(DType dtype);
nb::object to_python(const Shape& shape);
nb::object to_python(std::vector<Tensor>&& tensors);

}  // namespace trine::python
